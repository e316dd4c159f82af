// Sorts and blends the fragments of each pixel's samples. The twin is lit/tile.rs.

@group(0) @binding(1) var<storage, read> samples: array<u32>;
@group(0) @binding(2) var<storage, read_write> fragments: array<Fragment>;
@group(0) @binding(3) var<storage, read_write> status: array<atomic<u32>>;
@group(0) @binding(4) var<storage, read_write> image: array<u32>;
@group(0) @binding(5) var<storage, read_write> occluders: array<u32>;

const END = 0u;
// The line of a fragment that another of the same joint has replaced. It is odd, and so has no halo.
const REPLACED = 0xffffffffu;
// What lies behind less than this cannot change a pixel.
const MIN_TRANSMITTANCE = 1e-3;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let size = u.size / u.samples;
    let pixel = vec2u(thread_index(id) % size.x, thread_index(id) / size.x);
    if pixel.y >= size.y {
        return;
    }
    let row = pixel.y + u.top / u.samples;
    var sum = vec4f(0.0);
    for (var k = 0u; k < u.samples * u.samples; k++) {
        let at = pixel * u.samples + vec2u(k % u.samples, k / u.samples);
        let word = (at.y * u.size.x + at.x) * SAMPLE_WORDS;
        let head = sorted(samples[word + HEAD_WORD]);
        sum += blended(head, unpack4x8unorm(samples[word + COLOUR_WORD]));
        if k == 0 {
            occluders[row * size.x + pixel.x] = occluder_of(head, word);
        }
    }
    let mean = sum / f32(u.samples * u.samples);
    image[row * u.image_stride + pixel.x] = pack4x8unorm(min(mean, vec4f(mean.a)));
}

fn colour_of(fragment: Fragment) -> vec4f {
    return vec4f(unpack2x16unorm(fragment.colour.x), unpack2x16unorm(fragment.colour.y));
}

// Of two at one depth, that of the later primitive is in front.
fn is_before(a: u32, b: u32) -> bool {
    let depths = vec2f(fragments[a].depth, fragments[b].depth);
    return depths.x < depths.y || (depths.x == depths.y && fragments[a].line > fragments[b].line);
}

// Relinks a list with the nearest first, by a bottom-up merge sort, and returns its head.
fn sorted(first: u32) -> u32 {
    var count = 0u;
    for (var k = first; k != END && count <= MAX_LAYERS; k = fragments[k].next) {
        count++;
    }
    if count > MAX_LAYERS {
        atomicStore(&status[STATUS_TOO_DEEP], 1u);
        return END;
    }
    var head = first;
    for (var run = 1u; run < count; run *= 2) {
        var left = head;
        var tail = END;
        for (var done = 0u; done < count; done += 2 * run) {
            var lefts = min(run, count - done);
            var rights = min(run, count - done - lefts);
            var right = left;
            for (var k = 0u; k < lefts; k++) {
                right = fragments[right].next;
            }
            while lefts + rights > 0 {
                var taken = left;
                if lefts == 0 || (rights > 0 && is_before(right, left)) {
                    taken = right;
                    right = fragments[right].next;
                    rights--;
                } else {
                    left = fragments[left].next;
                    lefts--;
                }
                if tail == END { head = taken; } else { fragments[tail].next = taken; }
                tail = taken;
            }
            left = right;
        }
        fragments[tail].next = END;
    }
    return head;
}

// Neighbouring segments overlap at their joint, where only the nearer to the pixel counts. This
// marks the others, and returns whether the fragment is that one.
fn wins_joint(index: u32) -> bool {
    let own = fragments[index];
    let limit = own.depth + slack_of(own.joint);
    for (var k = own.next; k != END && fragments[k].depth < limit; k = fragments[k].next) {
        if fragments[k].line == own.line && fragments[k].joint != 0 {
            if fragments[k].joint < own.joint {
                fragments[index].line = REPLACED;
                return false;
            }
            fragments[k].line = REPLACED;
        }
    }
    return true;
}

// How much of a line at this depth the halos before it leave.
fn past_halos(head: u32, depth: f32) -> f32 {
    var left = 1.0;
    let limit = depth - HALO_GAP_POINTS * u.lens.scale;
    for (var k = head; fragments[k].depth < limit && left > 0.0; k = fragments[k].next) {
        if has_halo(fragments[k].line) {
            left *= past_halo(u.lens, depth - fragments[k].depth, offset_of(fragments[k].joint));
        }
    }
    return left;
}

fn blended(head: u32, opaque: vec4f) -> vec4f {
    var sum = vec4f(0.0);
    for (var k = head; k != END && 1.0 - sum.a > MIN_TRANSMITTANCE; k = fragments[k].next) {
        let fragment = fragments[k];
        if fragment.line == REPLACED || !wins_joint(k) {
            continue;
        }
        var colour = colour_of(fragment);
        if has_halo(fragment.line) && colour.a > 0.0 {
            colour *= past_halos(head, fragment.depth);
        }
        sum += colour * (1.0 - sum.a);
    }
    return sum + opaque * (1.0 - sum.a);
}

fn occluder_of(head: u32, word: u32) -> u32 {
    if samples[word + FORWARD_WORD] != 0 {
        return occluder(u.lens, NEAREST, NEAREST, 0.0);
    }
    let opaque = depth_of_word(samples[word + DEPTH_WORD]);
    var clear = opaque;
    var opacity = 0.0;
    for (var k = head; k != END; k = fragments[k].next) {
        if fragments[k].joint == 0 {
            clear = min(clear, fragments[k].depth);
            opacity += colour_of(fragments[k]).a * (1.0 - opacity);
        }
    }
    return occluder(u.lens, opaque, clear, opacity);
}
