// What shared code needs beside WGSL's own functions. The twin is builtins.rs.

alias UVec2 = vec2u;
alias UVec3 = vec3u;
alias Vec2 = vec2f;
alias Vec3 = vec3f;
alias Vec4 = vec4f;
alias Mat4 = mat4x4f;
alias Ramp = array<vec4f, RAMP_STOPS>;

fn rounded(value: f32) -> u32 { return u32(round(value)); }
fn xy(vector: vec3f) -> vec2f { return vector.xy; }
fn perp(vector: vec2f) -> vec2f { return vec2f(-vector.y, vector.x); }
fn with_z(vector: vec3f, z: f32) -> vec3f { return vec3f(vector.xy, z); }
fn with_w(vector: vec4f, w: f32) -> vec4f { return vec4f(vector.xyz, w); }

// The index of a thread in a dispatch that GROUPS_ACROSS has folded into rows.
fn thread_index(thread: vec3u) -> u32 {
    return thread.y * GROUPS_ACROSS * WORKGROUP + thread.x;
}
