// Any number of workgroups share out the queue. One takes a middling piece, and a team a large one.

const BLOCK = vec2u(8, WORKGROUP / 8);
// The workgroups of a team, which take rows in turn.
const TEAM = 128u;

@compute @workgroup_size(WORKGROUP)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let of_large = TEAM * atomicLoad(&status[queue_length(true)]);
    let items = of_large + atomicLoad(&status[queue_length(false)]);
    for (var item = group.y * groups.x + group.x; item < items; item += groups.x * groups.y) {
        var job: Job;
        if item < of_large {
            job = Job(queue[queue_slot(true, item / TEAM)], vec2u(thread, item % TEAM), vec2u(WORKGROUP, TEAM));
        } else {
            job = Job(queue[queue_slot(false, item - of_large)], vec2u(thread % BLOCK.x, thread / BLOCK.x), BLOCK);
        }
        draw(job);
    }
}
