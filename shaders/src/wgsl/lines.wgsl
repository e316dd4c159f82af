// The stroke and solid looks. The twin is cpu/lines.rs.

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3u) {
    take_line(thread_index(id));
    while has_segment() {
        stroke(scan_of(next_segment(), cursor.pen.half_width + 0.5), cursor.pen);
    }
}

// Illuminated-streamline shading: a line has no normal, so it takes the best-lit one around it.
fn line_lighting(scan: Scan) -> f32 {
    let along = normalize(vec3f(select(scan.step.xy, scan.step.yx, scan.steep), scan.step.z * u.half_span));
    let to_light = dot(along, LIGHT);
    let to_halfway = dot(along, normalize(LIGHT - vec3f(0.0, 0.0, 1.0)));
    let specular = pow(max(1.0 - to_halfway * to_halfway, 1e-6), 24.0);
    return FULL_LIGHT * (0.4 + 0.6 * (1.0 - to_light * to_light)) + 0.6 * (1.0 - FULL_LIGHT) * specular;
}

// A capsule, so that joints are round.
fn stroke(scan: Scan, pen: Pen) {
    if scan.columns.x >= scan.columns.y {
        return;
    }
    let radius = pen.half_width + 0.5;
    let extent = scan.step.x * scan.secant;
    let direction = scan.step.xy / extent;
    let light = line_lighting(scan);
    for (var column = scan.columns.x; column < scan.columns.y; column++) {
        let run = f32(column) + 0.5 - scan.start.x;
        let middle = scan.start.y + scan.slope * run;
        let last = pixel_from(middle + radius * scan.secant, scan.rows);
        for (var row = pixel_from(middle - radius * scan.secant, scan.rows); row < last; row++) {
            let offset = vec2f(run, f32(row) + 0.5 - scan.start.y);
            let along = dot(offset, direction);
            let nearest = clamp(along, 0.0, extent);
            let dist = length(offset - direction * nearest);
            let colour = mix(scan.start_colour, scan.end_colour, nearest / extent);
            let opacity = unorm8(saturate(radius - dist) * colour.a);
            if opacity == 0 {
                continue;
            }
            let word = word_at(pixel_of(scan.steep, column, row));
            if u.look == LOOK_STROKE {
                atomicMax(&canvas[word], (opacity << 24) | pack4x8unorm(vec4f(colour.rgb, 0.0)));
                continue;
            }
            let depth = scan.start.z + scan.step.z * (nearest / extent);
            // Past its ends a segment's depth is biased back, so that the next segment wins there.
            let past_end = abs((along - nearest) * scan.step.z / extent);
            let key = depth_key(depth + pen.depth_bias + past_end + EDGE_DEPTH_BIAS * dist / u.half_span) << 16;
            let roundness = 1.0 - 0.3 * (dist * dist) / (radius * radius);
            atomicMax(&canvas[word], key | (opacity << 8) | unorm8(light * roundness));
            if u.coloured != 0 {
                let bits = vec3u(colour.rgb * vec3f(31.0, 63.0, 31.0) + 0.5);
                atomicMax(&canvas[word + 1], key | (bits.r << 11) | (bits.g << 5) | bits.b);
            }
        }
    }
}
