#version 460
#extension GL_EXT_samplerless_texture_functions : require
// Every way to fetch, one step outside. The correct twin fetches the last texel.
layout(binding = 0) buffer Found { uint found[]; };
layout(binding = 1) uniform usampler1DArray lines;
layout(binding = 2) uniform usampler2D chain;
layout(binding = 3) uniform utexture3D volume;
layout(binding = 4) uniform usampler2DMS samples;
layout(binding = 5) uniform sampler nearest;
layout(push_constant) uniform Push { int over; };

uint voxel(utexture3D grid, ivec3 at) {
    return texelFetch(usampler3D(grid, nearest), at, 0).x; // error image-bounds resource=volume coordinate=[1,2,4] extent=[2,3,4]
}

void main() {
    found[0] = texelFetch(lines, ivec2(4, 1 + over), 0).x; // error image-bounds index=2 bound=2 coordinate=[4,2] extent=[5,2]
    found[1] = texelFetch(chain, ivec2(2, over), 1).x; // error image-bounds index=1 bound=1 level=1 extent=[3,1]
    found[2] = texelFetch(chain, ivec2(0), 2 + over).x; // error image-bounds index=3 bound=3
    found[3] = texelFetch(chain, ivec2(0), -over).x; // error image-bounds index=-1 bound=3
    found[4] = texelFetchOffset(chain, ivec2(2 - over, 0), 0, ivec2(-2, 1)).x; // error image-bounds index=-1 coordinate=[-1,1]
    found[5] = voxel(volume, ivec3(1, 2, 3 + over));
    found[6] = texelFetch(samples, ivec2(1), 3 + over).x; // error image-bounds index=4 bound=4
    found[7] = texelFetch(samples, ivec2(1 + over, 0), 3).x; // error image-bounds coordinate=[2,0] extent=[2,2]
    found[8] = texelFetchOffset(chain, ivec2(8, 0), 0, ivec2(-2, 0)).x;
    found[9] = textureLod(chain, vec2(9), 9).x;
}
