#version 460
#extension GL_ARM_tensors : require
// One element, a run along the last dimension, and a read that brings its own value for the outside.
layout(binding = 0) readonly uniform tensorARM<float, 2> source;
layout(binding = 1) writeonly uniform tensorARM<float, 3> result;

void main() {
    uvec3 at = gl_GlobalInvocationID;
    float one, padded, run[4];
    tensorReadARM(source, uint[](at.y, at.x), one);
    tensorReadARM(source, uint[](at.y, at.x + 1), padded, gl_TensorOperandsOutOfBoundsValueARM, 0.0);
    tensorReadARM(source, uint[](at.y, 4 * at.x), run);
    tensorWriteARM(result, uint[](at.z, at.y, at.x), one + padded + run[3]);
}
