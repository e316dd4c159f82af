// Draws a piece of a shape, alone or as one of a team of threads. The twins are lit/frame.rs and
// lit/raster.rs.

@group(0) @binding(1) var<storage, read> points: array<Point>;
@group(0) @binding(2) var<storage, read> styles: array<Style>;
@group(0) @binding(3) var<storage, read> corners: array<Corner>;
@group(0) @binding(4) var<storage, read> shapes: array<Shape>;
// Middling pieces from the front, and large ones from the back. It has room for every piece.
@group(0) @binding(5) var<storage, read_write> queue: array<u32>;
@group(0) @binding(6) var<storage, read_write> samples: array<atomic<u32>>;
@group(0) @binding(7) var<storage, read_write> fragments: array<Fragment>;
@group(0) @binding(8) var<storage, read_write> status: array<atomic<u32>>;

// The most samples of a piece that one thread draws, and that one workgroup does.
const MAX_SMALL = 48.0;
const MAX_MIDDLING = 8192.0;

struct Job {
    piece: u32,
    // This thread's place in its team, and the team's columns and rows.
    lane: vec2u,
    lanes: vec2u,
}

fn queue_length(is_large: bool) -> u32 {
    return STATUS_QUEUES + 2 * u.queue + u32(is_large);
}

fn queue_slot(is_large: bool, place: u32) -> u32 {
    return select(place, arrayLength(&queue) - 1 - place, is_large);
}

fn columns_of(span: vec2f) -> vec2u {
    return vec2u(round(clamp(span, vec2f(0.0), vec2f(f32(u.size.x)))));
}

fn middle_of(column: u32, row: u32) -> vec2f {
    return vec2f(vec2u(column, row + u.top)) + 0.5;
}

// The rows that a job has to visit. A lone thread queues a piece that is too large for it, going by
// the piece's `typical` span, and gets none.
fn claim(job: Job, bounds: vec4f, typical: vec2f) -> vec2u {
    let rows = vec2u(round(clamp(bounds.yw - f32(u.top), vec2f(0.0), vec2f(f32(u.size.y)))));
    let columns = columns_of(bounds.xz);
    if rows.x >= rows.y || columns.x >= columns.y {
        return vec2u(0);
    }
    let cost = f32(rows.y - rows.x) * (1.0 + min(typical.y - typical.x, f32(columns.y - columns.x)));
    if job.lanes.x == 1 && cost > MAX_SMALL {
        let is_large = cost > MAX_MIDDLING;
        queue[queue_slot(is_large, atomicAdd(&status[queue_length(is_large)], 1u))] = job.piece;
        return vec2u(0);
    }
    return vec2u(rows.x + job.lane.y, rows.y);
}

fn word_of(column: u32, row: u32) -> u32 {
    return (row * u.size.x + column) * SAMPLE_WORDS;
}

fn limit_at(word: u32) -> f32 {
    return depth_of_word(atomicLoad(&samples[word + DEPTH_WORD]));
}

// The colour pass must find each opaque sample again, however the compiler rounds its depth there.
fn loosened(limit: f32) -> f32 {
    return limit + 2e-4 + 1e-6 * abs(limit);
}

fn add(word: u32, limit: f32, sample: Sample, may_hide: bool, line: u32, joint: u32) {
    if !(sample.depth < min(loosened(limit), FAR)) {
        return;
    }
    if may_hide && sample.colour.a >= OPAQUE {
        if u.is_depth_pass != 0 {
            atomicMax(&samples[word + DEPTH_WORD], depth_word(sample.depth));
        } else {
            atomicMax(&samples[word + COLOUR_WORD], pack4x8unorm(sample.colour));
        }
    } else if u.is_depth_pass == 0 && sample.depth < limit {
        // The count goes on past the end of the buffer, which tells the host how much was wanted.
        let index = atomicAdd(&status[STATUS_FRAGMENTS], 1u) + 1;
        if index < arrayLength(&fragments) {
            let colour = vec2u(pack2x16unorm(sample.colour.rg), pack2x16unorm(sample.colour.ba));
            let next = atomicExchange(&samples[word + HEAD_WORD], index);
            fragments[index] = Fragment(colour, sample.depth, next, line, joint);
        }
    }
}

fn draw_triangle(job: Job, unsorted: array<Corner, 3>, style: Style, line: u32) {
    var a = unsorted[0];
    var b = unsorted[1];
    var c = unsorted[2];
    let is_clear = max(max(a.colour.a, b.colour.a), c.colour.a) < OPAQUE;
    if !is_drawn(a.at, b.at, c.at, style.is_one_sided != 0) || (is_clear && u.is_depth_pass != 0) {
        return;
    }
    if b.at.y < a.at.y { let old = a; a = b; b = old; }
    if c.at.y < b.at.y { let old = b; b = c; c = old; }
    if b.at.y < a.at.y { let old = a; a = b; b = old; }
    let it = triangle_of(a, b, c);
    let rows = claim(job, triangle_bounds(a.at, b.at, c.at), triangle_span(it, (a.at.y + c.at.y) / 2.0));
    for (var row = rows.x; row < rows.y; row += job.lanes.y) {
        let columns = columns_of(triangle_span(it, middle_of(0, row).y));
        for (var column = columns.x + job.lane.x; column < columns.y; column += job.lanes.x) {
            let pixel = middle_of(column, row);
            let word = word_of(column, row);
            add(word, limit_at(word), Sample(triangle_colour(it, pixel), triangle_depth(it, pixel), 0.0), true, line, 0);
        }
    }
}

fn draw_segment(job: Job, it: Segment) {
    if u.is_depth_pass != 0 && !is_solid(it) {
        return;
    }
    let rows = claim(job, segment_bounds(it), segment_span(it, it.start.y + it.arm.y / 2.0));
    for (var row = rows.x; row < rows.y; row += job.lanes.y) {
        let columns = columns_of(segment_span(it, middle_of(0, row).y));
        for (var column = columns.x + job.lane.x; column < columns.y; column += job.lanes.x) {
            let word = word_of(column, row);
            let limit = limit_at(word);
            let sample = segment_sample(u.lens, it, middle_of(column, row), loosened(limit));
            add(word, limit, sample, is_solid(it), it.line, joint_word(sample.offset, segment_slack(it)));
        }
    }
}

fn draw_disc(job: Job, it: Disc, line: u32) {
    let bounds = disc_bounds(it);
    let rows = claim(job, bounds, bounds.xz);
    let columns = columns_of(bounds.xz);
    for (var row = rows.x; row < rows.y; row += job.lanes.y) {
        for (var column = columns.x + job.lane.x; column < columns.y; column += job.lanes.x) {
            let word = word_of(column, row);
            let limit = limit_at(word);
            add(word, limit, disc_sample(u.lens, it, middle_of(column, row), loosened(limit)), true, line, 0);
            if u.is_depth_pass == 0 && is_brought_forward(it, middle_of(column, row), limit) {
                atomicStore(&samples[word + FORWARD_WORD], 1u);
            }
        }
    }
}

fn draw_arrow(job: Job, it: Arrow, line: u32) {
    let bounds = arrow_bounds(it);
    let rows = claim(job, bounds, bounds.xz);
    let columns = columns_of(bounds.xz);
    for (var row = rows.x; row < rows.y; row += job.lanes.y) {
        for (var column = columns.x + job.lane.x; column < columns.y; column += job.lanes.x) {
            let word = word_of(column, row);
            let limit = limit_at(word);
            add(word, limit, arrow_sample(u.lens, it, middle_of(column, row), loosened(limit)), true, line, 0);
        }
    }
}

// Where the near plane cuts the edge from a point behind it to one before it.
fn cut_corner(behind: u32, kept: u32) -> Corner {
    var corner = corners[kept];
    corner.at = project_clipped(u.lens, in_view_of(points[behind]), in_view_of(points[kept])).at;
    return corner;
}

// One of the two triangles that the near plane leaves. It has no area if there is no such one.
fn near_triangle(unturned: vec3u, is_behind: vec3<bool>, is_second: bool) -> array<Corner, 3> {
    // Turned so that the point that is alone on its side comes first.
    let k = select(select(unturned, unturned.yzx, is_behind.x == is_behind.z), unturned.zxy, is_behind.x == is_behind.y);
    if corners[k.x].facing != BEHIND {
        if is_second {
            return array<Corner, 3>();
        }
        return array(corners[k.x], cut_corner(k.y, k.x), cut_corner(k.z, k.x));
    }
    if is_second {
        return array(cut_corner(k.x, k.y), corners[k.z], cut_corner(k.x, k.z));
    }
    return array(cut_corner(k.x, k.y), corners[k.y], corners[k.z]);
}

fn draw(job: Job) {
    let shape = shapes[job.piece / PIECES];
    let is_second = job.piece % PIECES != 0;
    let style = styles[shape.style];
    let is_haloed = u.has_halos != 0 && style.kind == KIND_TUBE && style.material == FIELD_LINE;
    let line = line_id(u.first_line + style.line, is_haloed);
    let is_outline = style.kind == KIND_MESH || style.kind == KIND_CREASE;
    let radius = style.radius * select(u.zoom * u.lens.half_span, u.lens.scale, is_outline);
    var segment: Segment;
    if style.kind == KIND_MESH {
        var own = array(corners[shape.points.x], corners[shape.points.y], corners[shape.points.z]);
        let is_behind = vec3f(own[0].facing, own[1].facing, own[2].facing) == vec3f(BEHIND);
        if all(is_behind) {
            return;
        }
        if any(is_behind) {
            own = near_triangle(shape.points, is_behind, is_second);
        }
        if any(is_behind) || !is_second {
            draw_triangle(job, own, style, line);
            return;
        }
        if style.radius == 0.0 || !has_silhouette(own[0], own[1], own[2]) {
            return;
        }
        segment = silhouette(u.lens, own[0], own[1], own[2], unpack4x8unorm(style.ink), Pen(radius, STROKE, line));
    } else {
        let start = in_view_of(points[shape.points.x]);
        let end = in_view_of(points[shape.points.y]);
        let colour = unpack4x8unorm(points[shape.points.x].colour);
        if is_second || !(is_before_eye(start) || is_before_eye(end)) {
            return;
        }
        if style.kind == KIND_BALL {
            draw_disc(job, disc_of(u.lens, start, radius, colour, style.mark, unpack4x8unorm(style.ink)), line);
            return;
        }
        if style.kind == KIND_CONE {
            if is_arrow_seen(start, end) {
                draw_arrow(job, arrow_of(u.lens, start, end, radius, colour), line);
            }
            return;
        }
        let end_colour = unpack4x8unorm(points[shape.points.y].colour);
        segment = segment_of(u.lens, start, end, colour, end_colour, Pen(radius, style.material, line));
    }
    draw_segment(job, segment);
}
