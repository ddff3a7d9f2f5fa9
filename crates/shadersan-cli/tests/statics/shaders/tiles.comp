#version 460
layout(local_size_x_id = 7, local_size_x = 64, local_size_y = 2) in;
shared bool ready;
shared vec3 tile[gl_WorkGroupSize.x];
shared float spare[100];
void main() { ready = true; tile[0] = vec3(1); }
