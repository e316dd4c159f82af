// From a line's cubic spans to straight segments on screen. The twin is cpu/flatten.rs.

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

// A straight piece of a line, in pixels, with depth as z and the depth cue in its opacity.
struct Segment {
    start: vec3f,
    end: vec3f,
    start_colour: vec4f,
    end_colour: vec4f,
}

// How far a thread has got through its share of a line.
struct Cursor {
    line: LineRecord,
    pen: Pen,
    // The next part of a span to take, and the number of them in the line.
    item: u32,
    items: u32,
    // The span in hand: its Bézier control points, and the colours of its knots.
    controls: mat4x4f,
    start_colour: vec4f,
    end_colour: vec4f,
    // Its number of segments, and which of them are still to come.
    segments: f32,
    next: u32,
    last: u32,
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
    // The columns to visit, and the rows that exist.
    columns: vec2u,
    rows: f32,
}

var<private> cursor: Cursor;

fn take_line(thread: u32) {
    if thread / u.lanes < u.count {
        cursor.line = lines[u.first + thread / u.lanes];
        cursor.pen = pen_for(cursor.line);
        cursor.item = thread % u.lanes;
        cursor.items = (cursor.line.knots - 1) * u.parts;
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

fn take_span(knot: u32, part: u32) {
    let start = knots[knot];
    let end = knots[knot + 1];
    let arm = distance(start.position, end.position) / 3.0;
    let a = u.pixel_from_local * vec4f(start.position, 1.0);
    let b = u.pixel_from_local * vec4f(start.position + tangent(start) * arm, 1.0);
    let c = u.pixel_from_local * vec4f(end.position - tangent(end) * arm, 1.0);
    let d = u.pixel_from_local * vec4f(end.position, 1.0);
    let segments = segments_for(a, b, c, d, cursor.pen.half_width + 1.0);
    cursor.controls = mat4x4f(a, b, c, d);
    cursor.start_colour = knot_colour(knot, cursor.pen);
    cursor.end_colour = knot_colour(knot + 1, cursor.pen);
    cursor.segments = f32(segments);
    cursor.next = segments * part / u.parts;
    cursor.last = segments * (part + 1) / u.parts;
}

// Moves on to a span that is in sight, if the one in hand is used up.
fn has_segment() -> bool {
    for (; cursor.next == cursor.last && cursor.item < cursor.items; cursor.item += u.lanes) {
        take_span(cursor.line.first_knot + cursor.item / u.parts, cursor.item % u.parts);
    }
    return cursor.next < cursor.last;
}

fn bezier(t: f32) -> vec4f {
    let s = 1.0 - t;
    return cursor.controls * vec4f(s * s * s, 3.0 * s * s * t, 3.0 * s * t * t, t * t * t);
}

// Where a point is drawn. One too near the eye first slides towards `other`.
fn projected(point: vec4f, other: vec4f) -> vec3f {
    var clip = point;
    if point.w < NEAR {
        clip = mix(point, other, (NEAR - point.w) / (other.w - point.w));
    }
    return vec3f(clip.xy / clip.w, clip.z);
}

fn colour_at(t: f32, depth: f32) -> vec4f {
    let colour = mix(cursor.start_colour, cursor.end_colour, t);
    return vec4f(colour.rgb, colour.a * fog_opacity(depth));
}

// One that is behind the eye has no length.
fn next_segment() -> Segment {
    let ts = vec2f(vec2u(cursor.next, cursor.next + 1)) / cursor.segments;
    cursor.next++;
    let start = bezier(ts.x);
    let end = bezier(ts.y);
    if max(start.w, end.w) < NEAR {
        return Segment();
    }
    let a = projected(start, end);
    let b = projected(end, start);
    return Segment(a, b, colour_at(ts.x, a.z), colour_at(ts.y, b.z));
}

// Plans the visit to every pixel within `radius` of a segment.
fn scan_of(segment: Segment, radius: f32) -> Scan {
    let start = segment.start;
    let end = segment.end;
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
    scan.start_colour = select(segment.start_colour, segment.end_colour, backwards);
    scan.end_colour = select(segment.end_colour, segment.start_colour, backwards);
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
    return scan;
}

fn pixel_of(steep: bool, column: u32, row: u32) -> vec2u {
    return select(vec2u(column, row), vec2u(row, column), steep);
}
