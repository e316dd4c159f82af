// One thread takes each shape. It draws the small pieces, and queues the others.

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let shape = thread_index(id);
    for (var piece = 0u; piece < PIECES && shape < arrayLength(&shapes); piece++) {
        draw(Job(shape * PIECES + piece, vec2u(0), vec2u(1)));
    }
}
