// Tiles a floor that runs to the horizon at the top of the picture. Distant texels are squeezed
// far more in depth than in width, which mipmaps alone blur and anisotropic filtering keeps sharp.

#pragma OPENCL EXTENSION cl_khr_mipmap_image : enable

kernel void tiled_floor(read_only image2d_t input, write_only image2d_t output,
                        float tiles, sampler_t sampler)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float2 pixel = 1.0f / convert_float2(get_image_dim(output));
    const float2 screen = (convert_float2(at) + 0.5f) * pixel - (float2)(0.5f, 0.0f);

    // `tiles` copies of the picture span the bottom row.
    const float depth = tiles / screen.y;
    const float2 ground = (float2)(screen.x * depth + 0.5f, -depth);
    const float2 along_x = (float2)(depth, 0.0f) * pixel.x;
    const float2 along_y = (float2)(-screen.x, 1.0f) * depth / screen.y * pixel.y;
    write_imagef(output, at, read_imagef(input, sampler, ground, along_x, along_y));
}
