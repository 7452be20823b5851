#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { int found; int keys[]; };

void main() {
    int sum = 0;
    for (int i = 0; i < 100; i++) {
        int key = keys[i + gl_GlobalInvocationID.x];
        if (key == 0) continue;
        if (key > 1000) { sum += 7; break; }
        switch (key) {
            case -1: sum -= 2; break;
            case 3: if (sum > 5) continue; sum *= 2;
            default: sum += key;
        }
    }
    found = sum;
}
