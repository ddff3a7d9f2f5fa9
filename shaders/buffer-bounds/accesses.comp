#version 460
// Each kind of access, one element past a range of four.
layout(push_constant) uniform Push { uint past; }; // 1, or 0 in the correct twin
layout(binding = 0) buffer Data { uint data[]; };
layout(binding = 1) buffer Seen { uint seen[]; };

uint fetch(uint i) {
    return data[i]; // error buffer-bounds function=fetch index=4 bound=4 count=2
}

void main() {
    uint last = 3 + past;
    seen[0] = data[last]; // error buffer-bounds access=load index=4 bound=4 count=1
    seen[1] = data[-int(past)]; // error buffer-bounds index=-1 bound=4
    // The byte offset of this element wraps round to that of element 1.
    seen[2] = data[(past << 30) + 1]; // error buffer-bounds index=1073741825 bound=4
    seen[3] = fetch(0) + fetch(last) + fetch(last);
    seen[4] = atomicAdd(data[last], 100); // error buffer-bounds access=atomic index=4 bound=4
    seen[5] = atomicCompSwap(data[last], 0, 7); // error buffer-bounds access=atomic index=4 bound=4
    data[2 + 2 * past] = 30; // error buffer-bounds access=store index=4 bound=4
    data[(past << 30) + 1] = 20; // error buffer-bounds access=store index=1073741825 bound=4
    data[4 * past] = data[last]; // error buffer-bounds access=load // error buffer-bounds access=store
}
