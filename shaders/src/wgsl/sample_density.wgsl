// Reads the density at a grid of pixels, from which the host sets the exposure. The twin is
// cpu/sample_density.rs.

@group(0) @binding(1) var<storage, read> canvas: array<u32>;
@group(0) @binding(2) var<storage, read_write> samples: array<u32>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let index = thread_index(id);
    if index < SAMPLE_SIDE * SAMPLE_SIDE {
        let pixel = (2 * vec2u(index % SAMPLE_SIDE, index / SAMPLE_SIDE) + 1) * u.size / (2 * SAMPLE_SIDE);
        samples[index] = canvas[word_at(pixel)];
    }
}
