// Flattens cubic spans and merges their pixels into the canvas. The twins are cpu/flatten.rs,
// cpu/lines.rs and cpu/density.rs.

struct Knot {
    position: vec3f,
    packed_tangent: u32,
}

@group(0) @binding(1) var<storage, read_write> canvas: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read> knots: array<Knot>;
@group(0) @binding(3) var<storage, read> lines: array<LineRecord>;
@group(0) @binding(4) var<storage, read> colours: array<u32>;
// Sorted.
@group(0) @binding(5) var<storage, read> highlighted: array<u32>;

// How one line is drawn.
struct Pen {
    half_width: f32,
    opacity: f32,
    depth_bias: f32,
}

// A segment, transposed so that x is its longer side and runs forwards. z is depth.
struct Scan {
    start: vec3f,
    step: vec3f,
    start_colour: vec4f,
    end_colour: vec4f,
    steep: bool,
    slope: f32,
    // Its length in each column.
    secant: f32,
    // The columns to visit, the rows that exist, and the words from each to the next.
    columns: vec2u,
    rows: f32,
    stride: vec2u,
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let thread = thread_index(id);
    if thread / u.lanes >= u.count {
        return;
    }
    let line = lines[u.first + thread / u.lanes];
    let pen = pen_for(line);
    for (var item = thread % u.lanes; item < (line.knots - 1) * u.parts; item += u.lanes) {
        draw_span(line.first_knot + item / u.parts, item % u.parts, pen);
    }
}

fn is_highlighted(end: u32) -> bool {
    var low = 0u;
    var high = u.highlights;
    while high - low > 1 {
        let middle = (low + high) / 2;
        if highlighted[middle] <= end { low = middle; } else { high = middle; }
    }
    return highlighted[low] == end;
}

fn pen_for(line: LineRecord) -> Pen {
    var pen = Pen(u.half_width, 1.0, 0.0);
    if u.highlights > 0 {
        if is_highlighted(line.source) || is_highlighted(line.sink) {
            pen.half_width *= HIGHLIGHT_WIDTH;
        } else {
            pen = Pen(u.half_width, DIMMED_OPACITY, DIMMED_DEPTH_BIAS);
        }
    }
    // A line thinner than a pixel is drawn fainter instead.
    let strength = select(min(2.0 * pen.half_width, 1.0), line.weight, u.look == LOOK_DENSITY);
    return Pen(max(pen.half_width, 0.5), pen.opacity * strength, pen.depth_bias);
}

fn tangent(knot: Knot) -> vec3f {
    let flat = unpack2x16snorm(knot.packed_tangent);
    let y = 1.0 - abs(flat.x) - abs(flat.y);
    let folded = (1.0 - abs(flat.yx)) * select(vec2f(1.0), vec2f(-1.0), flat < vec2f(0.0));
    let xz = select(flat, folded, y < 0.0);
    return normalize(vec3f(xz.x, y, xz.y));
}

fn knot_colour(knot: u32, pen: Pen) -> vec4f {
    var colour = u.colour;
    if u.knot_colours != 0 {
        colour = unpack4x8unorm(colours[knot]);
    }
    return vec4f(colour.rgb, colour.a * pen.opacity);
}

// How far a point lies inside each of the canvas's four edges, times w.
fn inside(point: vec4f, margin: f32) -> vec4f {
    return vec4f(point.xy + margin * point.w, (vec2f(u.size) + margin) * point.w - point.xy);
}

// The segments that a span needs, or none if it is out of sight.
fn segments_for(a: vec4f, b: vec4f, c: vec4f, d: vec4f, margin: f32) -> u32 {
    let max_inside =
        max(max(inside(a, margin), inside(b, margin)), max(inside(c, margin), inside(d, margin)));
    let min_w = min(min(a.w, b.w), min(c.w, d.w));
    let max_w = max(max(a.w, b.w), max(c.w, d.w));
    if any(max_inside < vec4f(0.0)) || max_w < NEAR {
        return 0;
    }
    if min_w < NEAR {
        return SEGMENTS_PAST_EYE;
    }
    let second = b.xy / b.w;
    let third = c.xy / c.w;
    let bend = max(length(a.xy / a.w - 2.0 * second + third), length(second - 2.0 * third + d.xy / d.w));
    let tolerance = select(STROKE_TOLERANCE, DENSITY_TOLERANCE, u.look == LOOK_DENSITY);
    // Wang's bound, and enough segments that depth is nearly linear on screen along each.
    let needed = max(sqrt(0.75 * bend / tolerance), 8.0 * (max_w - min_w) / max_w);
    return u32(round(clamp(needed + 0.5, 1.0, MAX_SEGMENTS)));
}

fn bezier(a: vec4f, b: vec4f, c: vec4f, d: vec4f, t: f32) -> vec4f {
    let s = 1.0 - t;
    return a * (s * s * s) + b * (3.0 * s * s * t) + c * (3.0 * s * t * t) + d * (t * t * t);
}

fn draw_span(knot: u32, part: u32, pen: Pen) {
    let start = knots[knot];
    let end = knots[knot + 1];
    let arm = distance(start.position, end.position) / 3.0;
    let a = u.pixel_from_local * vec4f(start.position, 1.0);
    let b = u.pixel_from_local * vec4f(start.position + tangent(start) * arm, 1.0);
    let c = u.pixel_from_local * vec4f(end.position - tangent(end) * arm, 1.0);
    let d = u.pixel_from_local * vec4f(end.position, 1.0);
    let segments = segments_for(a, b, c, d, pen.half_width + 1.0);
    let first = segments * part / u.parts;
    let last = segments * (part + 1) / u.parts;
    if first == last {
        return;
    }
    let start_colour = knot_colour(knot, pen);
    let end_colour = knot_colour(knot + 1, pen);
    var t = f32(first) / f32(segments);
    var here = bezier(a, b, c, d, t);
    for (var segment = first; segment < last; segment++) {
        let next_t = f32(segment + 1) / f32(segments);
        let next = bezier(a, b, c, d, next_t);
        draw_segment(here, next, mix(start_colour, end_colour, t), mix(start_colour, end_colour, next_t), pen);
        here = next;
        t = next_t;
    }
}

// Where a point is drawn. One too near the eye first slides towards `other`.
fn projected(point: vec4f, other: vec4f) -> vec3f {
    var clip = point;
    if point.w < NEAR {
        clip = mix(point, other, (NEAR - point.w) / (other.w - point.w));
    }
    return vec3f(clip.xy / clip.w, clip.z);
}

fn draw_segment(start: vec4f, end: vec4f, start_colour: vec4f, end_colour: vec4f, pen: Pen) {
    if max(start.w, end.w) < NEAR {
        return;
    }
    let a = projected(start, end);
    let b = projected(end, start);
    let a_colour = vec4f(start_colour.rgb, start_colour.a * fog_opacity(a.z));
    let b_colour = vec4f(end_colour.rgb, end_colour.a * fog_opacity(b.z));
    if u.look == LOOK_DENSITY {
        deposit(scan(a, b, a_colour, b_colour, 0.0));
    } else {
        stroke(scan(a, b, a_colour, b_colour, pen.half_width + 0.5), pen);
    }
}

// Plans the visit to every pixel within `radius` of a segment.
fn scan(start: vec3f, end: vec3f, start_colour: vec4f, end_colour: vec4f, radius: f32) -> Scan {
    var scan: Scan;
    scan.steep = abs(end.y - start.y) > abs(end.x - start.x);
    let a = select(start, start.yxz, scan.steep);
    let b = select(end, end.yxz, scan.steep);
    let backwards = b.x < a.x;
    let finish = select(b, a, backwards);
    scan.start = select(a, b, backwards);
    scan.step = finish - scan.start;
    if !(scan.step.x > 1e-6) {
        return scan;
    }
    scan.start_colour = select(start_colour, end_colour, backwards);
    scan.end_colour = select(end_colour, start_colour, backwards);
    scan.slope = scan.step.y / scan.step.x;
    scan.secant = sqrt(1.0 + scan.slope * scan.slope);

    let size = vec2f(select(u.size, u.size.yx, scan.steep));
    let margin = max(radius * scan.secant, 1.0);
    let rise = select(scan.slope, 1e-9, abs(scan.slope) < 1e-9);
    let crossings = scan.start.x + (vec2f(-margin, size.y + margin) - scan.start.y) / rise;
    let low = max(scan.start.x - radius, min(crossings.x, crossings.y));
    let high = min(finish.x + radius, max(crossings.x, crossings.y));
    scan.columns = vec2u(pixel_from(low, size.x), pixel_from(high, size.x));
    scan.rows = size.y;
    scan.stride = select(vec2u(1, u.size.x), vec2u(u.size.x, 1), scan.steep) * u.words;
    return scan;
}

// The density look: shares the length in each column between the two nearest rows.
fn deposit(scan: Scan) {
    for (var column = scan.columns.x; column < scan.columns.y; column++) {
        let run = f32(column) + 0.5 - scan.start.x;
        let colour = mix(scan.start_colour, scan.end_colour, saturate(run / scan.step.x));
        var amount = DENSITY_UNIT * scan.secant * colour.a;
        let y = scan.start.y + scan.slope * run - 0.5;
        if u.has_occluders != 0 {
            let word = column * scan.stride.x + pixel_from(y, scan.rows - 1.0) * scan.stride.y;
            let key = depth_key(scan.start.z + scan.step.z * saturate(run / scan.step.x));
            amount *= transmittance(atomicLoad(&canvas[occluder_index(word / u.words)]), key);
        }
        let row = floor(y);
        add_density(scan, column, row, amount * (1.0 - (y - row)), colour.rgb);
        add_density(scan, column, row + 1.0, amount * (y - row), colour.rgb);
    }
}

fn add_density(scan: Scan, column: u32, row: f32, amount: f32, colour: vec3f) {
    let whole = u32(amount + 0.5);
    if row < 0.0 || row >= scan.rows || whole == 0 {
        return;
    }
    let word = column * scan.stride.x + u32(row) * scan.stride.y;
    atomicAdd(&canvas[word], whole);
    if u.coloured != 0 {
        let sums = vec3u(colour * f32(whole) + 0.5);
        atomicAdd(&canvas[word + 1], sums.r);
        atomicAdd(&canvas[word + 2], sums.g);
        atomicAdd(&canvas[word + 3], sums.b);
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

// The stroke and solid looks: a capsule, so that joints are round.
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
            let word = column * scan.stride.x + row * scan.stride.y;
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
