#version 460
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(buffer_reference, buffer_reference_align = 4) buffer Pair { uint first, second; };
layout(buffer_reference, buffer_reference_align = 8) buffer Wide { uvec2 both; };
layout(buffer_reference, buffer_reference_align = 4) buffer Far { uint skipped[2000]; uint last; };
layout(buffer_reference, buffer_reference_align = 4, row_major) buffer Rows { mat2 matrix; };
layout(binding = 0) buffer Seen { uint seen[]; };
// `words` has four words. `one` is 1, and `over` is 1 unless the shader is correct.
layout(push_constant) uniform Push { Words words; uint one, over; };

// Hides where a pointer came from.
uint64_t at(uint word) { return uint64_t(words) + 4 * word * one; }

void main() {
    seen[0] = words.at[3 + over]; // error address-bounds access=load
    words.at[-int(over)] = 1; // error address-bounds access=store
    seen[1] = atomicAdd(words.at[over << 30], 0); // error address-bounds access=atomic

    Pair pair = Pair(at(2 + over));
    seen[2] = pair.first;
    seen[3] = pair.second; // error address-bounds
    seen[4] = Words(at(1)).at[2 + over]; // error address-bounds
    seen[5] = Pair(over == 0 ? at(0) : 0ul).first; // error address-bounds stray_root="0x0"
    uvec2 both = Wide(at(over)).both; // error address-alignment
    seen[6] = both.y;
    seen[7] = over == 0 ? 1 : Far(at(0)).last; // error address-bounds
    seen[8] = floatBitsToUint(Rows(at(over)).matrix[one]).y; // error address-bounds
}
