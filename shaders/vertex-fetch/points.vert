#version 460
// An attribute of the vertex, one of the instance, and one that is not read.
layout(location = 0) in uvec2 own;
layout(location = 1) in uint shared_by_all;
layout(location = 2) in uint unread;
layout(location = 0) flat out uint value;

void main() {
    value = own.y + shared_by_all; // error vertex-fetch
    gl_Position = vec4(0, 0, 0, 1);
    gl_PointSize = 1;
}
