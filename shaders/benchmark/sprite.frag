#version 460
layout(location = 0) flat in uint tint;
layout(location = 0) out uint color;

void main() { color = tint + VARIANT; }
