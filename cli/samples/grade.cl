// Colour grading through a 3D table, interpolated by the texture unit. Alpha is kept.

const sampler_t linear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void grade(read_only image2d_t input, read_only image3d_t table,
                  write_only image2d_t output, float strength)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float4 colour = read_imagef(input, at);

    // Black and white sit at the centres of the first and last texels.
    const float4 cell = colour * convert_float4(get_image_dim(table) - 1) + 0.5f;
    const float4 graded = mix(colour, read_imagef(table, linear, cell), strength);
    write_imagef(output, at, (float4)(graded.xyz, colour.w));
}
