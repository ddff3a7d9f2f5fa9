#version 460
layout(binding = 0) buffer Cell { uint value; } cells[3];

void main() {
    cells[0].value = cells[gl_WorkGroupID.x + 1].value;
}
