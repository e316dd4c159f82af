// Projects and shades each vertex once, so that the triangles round it agree on its place.

@group(0) @binding(1) var<storage, read> points: array<Point>;
@group(0) @binding(2) var<storage, read> styles: array<Style>;
@group(0) @binding(3) var<storage, read_write> corners: array<Corner>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let index = thread_index(id);
    if index >= arrayLength(&points) {
        return;
    }
    let point = points[index];
    let style = styles[point.style];
    if style.kind == KIND_MESH {
        let normal = (u.view_from_part * vec4f(point.normal, 0.0)).xyz / u.zoom;
        let colour = unpack4x8unorm(point.colour);
        corners[index] = corner_of(u.lens, in_view_of(point), normal, colour, style.material, style.is_one_sided != 0);
    }
}
