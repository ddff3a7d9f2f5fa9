#version 460
// Storage images and texel buffers, one step outside.
layout(binding = 0) buffer Found { uint found[]; };
layout(binding = 1, r32ui) uniform uimage2D plane;
layout(binding = 2, r32ui) uniform uimageCube cube;
layout(binding = 3, r32ui) uniform uimageCubeArray cubes;
layout(binding = 4, r32ui) uniform uimageBuffer texels;
layout(binding = 5) uniform usamplerBuffer constants;
layout(push_constant) uniform Push { int over; };

void main() {
    found[0] = imageLoad(plane, ivec2(0, 1 + over)).x; // error image-bounds access=load coordinate=[0,2] extent=[3,2]
    found[1] = imageLoad(cube, ivec3(1, 1, 5 + over)).x; // error image-bounds index=6 bound=6
    found[2] = imageAtomicAdd(cubes, ivec3(1, 1, 11 + over), 1); // error image-bounds access=atomic index=12 bound=12
    found[3] = imageLoad(texels, 3 + over).x; // error image-bounds index=4 bound=4
    found[4] = texelFetch(constants, 3 + over).x; // error image-bounds coordinate=[4] extent=[4]
    imageStore(plane, ivec2(2 + over, 0), uvec4(1)); // warning image-bounds access=store index=3 bound=3
    imageStore(texels, 3 + over, uvec4(1)); // error image-bounds access=store index=4 bound=4
}
