// Draws each charge as a disc that is shaded like a sphere. The twin is cpu/charges.rs.

@group(0) @binding(1) var<storage, read_write> canvas: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read> impostors: array<Impostor>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if thread_index(id) >= u.count {
        return;
    }
    let impostor = impostors[u.first + thread_index(id)];
    let clip = u.pixel_from_local * vec4f(impostor.position, 1.0);
    if clip.w < NEAR || impostor.size == 0.0 {
        return;
    }
    let centre = clip.xy / clip.w;
    let radius = max(u.charge_radius * abs(impostor.size) / max(clip.w, 0.5), 0.6) + 0.5;
    let size = vec2f(u.size);
    let first = vec2u(pixel_from(centre.x - radius, size.x), pixel_from(centre.y - radius, size.y));
    let last = vec2u(pixel_from(centre.x + radius, size.x), pixel_from(centre.y + radius, size.y));
    for (var y = first.y; y < last.y; y++) {
        for (var x = first.x; x < last.x; x++) {
            let offset = (vec2f(f32(x), f32(y)) + 0.5 - centre) / radius;
            let opacity = unorm8(saturate(radius * (1.0 - length(offset))) * fog_opacity(clip.z));
            if opacity == 0 {
                continue;
            }
            let normal = vec3f(offset, -sqrt(max(1.0 - dot(offset, offset), 0.0)));
            let light = FULL_LIGHT * (0.75 + 0.4 * dot(normal, LIGHT));
            let key = depth_key(clip.z + normal.z * radius / u.half_span) << 16;
            let word = key | (opacity << 8) | (unorm8(light) & 0xfe) | u32(impostor.size < 0.0);
            atomicMax(&canvas[word_at(vec2u(x, y)) + u.words - 1], word);
        }
    }
}
