// The density look, which shares a line's length in each column between the two nearest rows. The
// twin is cpu/density.rs.
//
// A GPU's cache does the atomics that a warp aims at the same 32 bytes as one, and their number is what
// limits the speed. So each thread sets up one segment at a time as a run, and then the workgroup
// splits into teams, whose members add to neighbouring words of one run.

const TEAM = 8u;
// One row, in fixed point.
const ONE = 65536.0;
// The rows by which a run may start outside the canvas.
const MARGIN = 2u;

// Each pair is a value in the first column, and its change from one to the next.
struct Run {
    first: u32,
    columns: u32,
    // In fixed point, from the middle of the margin's first row.
    y: vec2u,
    amount: vec2f,
    depth: vec2f,
    colour: array<vec2f, 3>,
    steep: u32,
}

var<workgroup> runs: array<Run, WORKGROUP>;
var<workgroup> runs_made: atomic<u32>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    take_line(thread_index(id));
    var before = 0u;
    loop {
        var scan = Scan();
        while scan.columns.x >= scan.columns.y && has_segment() {
            scan = scan_of(next_segment(), 0.0);
        }
        if scan.columns.x < scan.columns.y {
            runs[atomicAdd(&runs_made, 1u) - before] = run_of(scan);
        }
        let made = workgroupUniformLoad(&runs_made);
        if made == before {
            return;
        }
        for (var run = thread / TEAM; run < made - before; run += WORKGROUP / TEAM) {
            if u.coloured == 0 && u.has_occluders == 0 {
                deposit(run, thread % TEAM, false, false);
            } else {
                deposit(run, thread % TEAM, u.coloured != 0, u.has_occluders != 0);
            }
        }
        before = made;
        workgroupBarrier();
    }
}

fn run_of(scan: Scan) -> Run {
    let offset = f32(scan.columns.x) + 0.5 - scan.start.x;
    let t = vec2f(saturate(offset / scan.step.x), 1.0 / scan.step.x);
    let start = scan.start_colour;
    let change = scan.end_colour - start;
    let y = scan.start.y + scan.slope * offset - 0.5 + f32(MARGIN);
    return Run(
        scan.columns.x,
        scan.columns.y - scan.columns.x,
        vec2u(u32(max(y, 0.0) * ONE), bitcast<u32>(i32(round(scan.slope * ONE)))),
        (vec2f(start.a, 0.0) + change.a * t) * DENSITY_UNIT * scan.secant,
        vec2f(scan.start.z, 0.0) + scan.step.z * t,
        array(vec2f(start.r, 0.0) + change.r * t, vec2f(start.g, 0.0) + change.g * t, vec2f(start.b, 0.0) + change.b * t),
        u32(scan.steep),
    );
}

// For numbers from 0 to 2²³. A conversion takes a GPU several times as long as this.
fn nearest(value: f32) -> u32 {
    return bitcast<u32>(max(value, 0.0) + 0x1p23f) & 0x7fffff;
}

// Each member keeps to the upper row or the lower, and to one word of a pixel.
fn deposit(index: u32, member: u32, is_coloured: bool, has_occluders: bool) {
    let layer = select(0, member / 2 % 4, is_coloured);
    let side = member % 2;
    let stride = select(TEAM / 2, TEAM / 8, is_coloured);
    let steep = runs[index].steep != 0;
    let rows = select(u.size.y, u.size.x, steep);
    let first = runs[index].first;
    let columns = runs[index].columns;
    let ys = runs[index].y;
    let amounts = runs[index].amount;
    var column = select(member / 2, member / 8, is_coloured);
    for (var along = f32(column); column < columns; column += stride) {
        let y = ys.x + ys.y * column;
        let row = (y >> 16) + side - MARGIN;
        // One more than the fraction of the way to the lower row.
        let lower = bitcast<f32>(0x3f800000 | ((y & 0xffff) << 7));
        var amount = (amounts.x + amounts.y * along) * select(2.0 - lower, lower - 1.0, side == 1);
        if has_occluders {
            let middle = clamp((y + 0x8000) >> 16, MARGIN, rows - 1 + MARGIN) - MARGIN;
            let occluder = atomicLoad(&canvas[occluder_index(pixel_of(steep, first + column, middle))]);
            amount *= transmittance(occluder, depth_key(dot(runs[index].depth, vec2f(1.0, along))));
        }
        var added = nearest(amount);
        if layer > 0 {
            added = nearest(dot(runs[index].colour[layer - 1], vec2f(1.0, along)) * f32(added));
        }
        if row < rows && added > 0 {
            atomicAdd(&canvas[word_at(pixel_of(steep, first + column, row)) + layer], added);
        }
        along += f32(stride);
    }
}
