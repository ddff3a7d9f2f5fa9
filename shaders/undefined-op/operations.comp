#version 460
// Each operation just outside its domain, and in the correct twin on its edge.
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(push_constant) uniform Push { int past; }; // 1, or 0 in the correct twin
layout(binding = 0) buffer Seen { float seen[]; };

void main() {
    uint divisor = 1 - past;
    float x = past, sum = 0;
    sum += 12u / divisor; // error undefined-op operands=["12","0"]
    sum += (uvec3(7) % uvec3(1, 2, divisor)).z; // error undefined-op operands=["7","0"]
    sum += (-2147483647 - past) / (past - 2); // error undefined-op operands=["-2147483648","-1"]
    sum += float(int64_t(-5) / int64_t(divisor)); // error undefined-op operands=["-5","0"]
    sum += divisor == 0 ? 0 : 12u / divisor;
    sum += 1u << 31 + past; // warning undefined-op operands=["32"]
    sum += float(1ul << 63 + past); // warning undefined-op operands=["64"]
    sum += float(uint16_t(1) >> uint16_t(15 + past)); // warning undefined-op operands=["16"]
    sum += bitfieldExtract(divisor, 24, 8 + past); // warning undefined-op operands=["24","9"]
    sum += uint(-0.5 - x / 2); // error undefined-op operands=["-1.0"]
    sum += int(2147483520.0 + 128 * x); // error undefined-op
    sum += int(-2147483648.0 - 256 * x); // error undefined-op
    sum += int(-2147483648.5lf - x / 2); // error undefined-op
    sum += pow(-x, 2.5); // warning undefined-op operands=["-1.0","2.5"]
    sum += pow(1 - x, -x); // warning undefined-op
    sum += atan(1 - x, 0.0); // warning undefined-op
    sum += sqrt(-x); // warning undefined-op
    sum += inversesqrt(1 - x); // warning undefined-op
    sum += log2(1 - x); // warning undefined-op
    sum += acos(1 + x); // warning undefined-op
    sum += asin(-1 - x); // warning undefined-op
    sum += acosh(1 - x); // warning undefined-op
    sum += atanh(x); // warning undefined-op
    sum += clamp(vec2(0), x, 0.0).x; // warning undefined-op operands=["1.0","0.0"]
    sum += clamp(0, 0, -past); // warning undefined-op operands=["0","-1"]
    sum += smoothstep(x, 1.0, 0.5); // warning undefined-op
    seen[0] = sum;
}
