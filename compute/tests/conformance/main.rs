//! One suite for every tracer, against closed forms and an independent f64 reference.

mod accuracy;
mod bodies;
mod body_seeding;
mod budgets;
mod grids;
mod maps;
mod nulls;
mod reference;
mod seeding;
mod shapes;
mod solvent;
mod support;
mod symmetry;

macro_rules! tests {
    (#[$attribute:meta] $backend:ident, $($module:ident: $($test:ident),+;)+) => {
        $($(#[test]
        #[$attribute]
        fn $test() {
            crate::$module::$test(crate::support::Backend::$backend);
        })+)+
    };
}

/// Runs each named `fn(Backend)` on the CPU, with the f64 tracer, and on CUDA when ignored tests are
/// asked for. Those after `@runs_only` test what the f64 tracer doesn't have.
macro_rules! on_every_backend {
    ($($module:ident: $($test:ident),+;)+ @runs_only $($of_runs:tt)+) => {
        mod cpu {
            tests!(#[cfg(test)] Cpu, $($module: $($test),+;)+ $($of_runs)+);
        }

        mod cuda {
            tests!(#[ignore = "needs a CUDA device"] Cuda, $($module: $($test),+;)+ $($of_runs)+);
        }

        mod scalar {
            tests!(#[cfg(test)] Scalar, $($module: $($test),+;)+);
        }
    };
}

on_every_backend! {
    accuracy:
        a_single_charge_has_straight_lines,
        rounding_does_not_turn_a_line_that_leaves_a_charge,
        collinear_charges_keep_their_flux_function,
        lines_between_two_line_charges_are_circles,
        a_line_arrives_at_the_angle_that_conserves_flux,
        a_line_traced_backwards_runs_along_the_field,
        a_uniform_field_has_parallel_lines,
        degenerate_seeds_end_at_once,
        coincident_charges_act_as_one,
        direct_sums_match_the_reference,
        streamed_tiles_match_the_reference,
        few_lines_among_many_charges_match_the_reference;
    bodies:
        lines_meet_a_grounded_sphere_normally_and_keep_their_flux,
        lines_above_a_plane_are_circles_through_the_image,
        no_line_ends_below_a_ground_plane,
        lines_round_the_rim_of_a_thin_capacitor,
        lines_refract_into_a_dielectric,
        lines_of_e_end_on_a_dielectric_by_its_bound_charge,
        lines_are_straight_in_a_strong_dielectric,
        lines_cross_a_thin_tilted_gap_in_a_few_spans,
        a_line_that_starts_on_a_face_goes_on,
        no_line_is_trapped_at_the_corner_of_a_strong_dielectric,
        no_line_gives_up_in_the_rounding_beside_a_dielectric_corner,
        no_line_passes_through_a_thin_plate,
        lines_reach_the_edge_of_a_thin_conductor,
        lines_end_throughout_space_charge_in_proportion_to_it,
        a_thin_shell_of_space_charge_absorbs_its_lines,
        lines_follow_the_field_within_a_thin_shell_of_space_charge,
        every_line_in_a_hollow_box_ends_on_its_wall;
    body_seeding:
        one_line_of_e_in_three_goes_through_a_slab,
        a_slice_has_the_lines_that_return_to_a_shape;
    nulls:
        a_line_stops_at_a_null,
        a_line_along_a_separatrix_stops_at_any_angle,
        a_line_along_a_curved_separatrix_stops,
        a_line_stops_at_a_null_of_any_order,
        a_line_in_a_fan_plane_stops,
        a_line_between_two_close_nulls_goes_on,
        a_line_that_passes_near_a_null_goes_on,
        a_line_passes_a_null_from_any_seed,
        a_line_between_two_wires_stops,
        a_null_in_space_charge_belongs_to_it;
    seeding:
        a_sink_takes_its_share_of_the_lines,
        equal_angles_miscount_in_a_slice,
        lines_from_infinity_are_traced_once,
        a_neutral_cross_has_open_lines_only_in_a_slice,
        lines_that_the_bounds_cut_come_back,
        counts_follow_charge_in_a_random_scene,
        charges_that_cancel_have_no_lines,
        scale_and_offset_change_nothing,
        a_background_alone_has_evenly_spaced_lines,
        charges_keep_their_line_counts_in_a_background_field,
        a_symmetric_scene_has_a_symmetric_figure,
        seed_directions_vary_smoothly_during_a_drag,
        a_pinned_line_runs_both_ways,
        lines_from_a_space_charge_are_even_far_away,
        lines_start_throughout_a_space_charge_in_proportion_to_it,
        each_wall_of_a_shell_has_the_lines_of_its_charge,
        a_row_of_wires_has_enough_lines_and_none_into_a_null,
        a_slice_of_many_charges_has_its_lines_from_infinity,
        a_line_from_a_pair_tends_to_sixty_degrees;
    symmetry:
        symmetric_charges_have_symmetric_lines,
        symmetric_shapes_have_symmetric_lines,
        symmetric_bodies_have_symmetric_lines,
        default_lines_of_symmetric_charges_miss_the_nulls;
    shapes:
        lines_follow_the_field_of_each_shape,
        a_shape_emits_the_flux_of_its_charge,
        a_slice_keeps_the_lines_of_a_shape_in_its_plane,
        a_line_that_leaves_along_the_axis_comes_back,
        a_line_beside_one_shape_ends_on_another_across_its_way,
        a_line_inside_a_tube_ends_on_its_far_wall,
        lines_start_and_end_throughout_a_solid_cylinder,
        no_line_starts_or_ends_where_cylinders_cancel,
        a_capacitor_keeps_its_lines_between_its_plates;
    solvent:
        an_ions_lines_end_in_the_salt_as_its_charge_is_screened,
        lines_between_ions_stay_outside_them_and_are_drawn_once,
        a_site_has_its_own_lines_and_no_others;
    grids:
        lines_follow_a_given_potential_to_its_faces,
        a_given_potential_has_lines_by_its_flux,
        a_given_potential_round_an_ion_shows_its_salt;
    @runs_only
    bodies:
        a_large_job_has_the_lines_of_a_small_one,
        many_lines_follow_the_field_on_both_sides_of_a_mirror_plane,
        many_lines_follow_the_field_beside_sharp_edges;
    solvent:
        an_ion_has_the_debye_huckel_field_and_borns_energy,
        a_shallow_charge_follows_kirkwoods_series,
        the_nonlinear_equation_screens_a_strong_charge_more,
        a_solve_shows_a_preview_first_and_keeps_to_its_budget;
    accuracy:
        the_far_field_matches_the_reference,
        the_far_field_of_proxies_matches_the_reference,
        the_far_field_keeps_planar_lines_in_their_plane,
        lines_leave_the_far_field_of_line_charges_as_the_reference_does,
        lines_enter_a_large_cloud_as_direct_sums_have_them,
        a_drag_keeps_the_far_field_and_ends_on_a_fresh_run,
        a_drag_of_seeds_gives_the_lines_of_a_fresh_run,
        the_far_field_handles_many_coincident_charges;
    body_seeding:
        lines_return_from_the_bounds_among_many_charges;
    budgets:
        lines_are_bit_identical_under_every_budget,
        lines_are_bit_identical_for_every_transfer,
        a_stepped_run_gives_the_same_lines,
        shards_add_up_to_the_whole,
        several_workers_trace_each_line_once,
        a_cancelled_run_stops_while_batches_are_held,
        a_nan_seed_is_refused;
}
