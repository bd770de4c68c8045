// Rotates anticlockwise about the centre. The sampler, which must have normalized coordinates,
// chooses the filter and what fills the corners.

kernel void rotate_picture(read_only image2d_t input, write_only image2d_t output,
                           float degrees, sampler_t sampler)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float2 p = convert_float2(at) + 0.5f - 0.5f * convert_float2(get_image_dim(output));

    const float c = cospi(degrees / 180.0f), s = sinpi(degrees / 180.0f);
    const float2 turned = (float2)(c * p.x - s * p.y, s * p.x + c * p.y);
    const float2 from = turned / convert_float2(get_image_dim(input)) + 0.5f;
    write_imagef(output, at, read_imagef(input, sampler, from));
}
