// Lays eight pictures of one size out in two rows, with white lines between them.

kernel void sheet(read_only image2d_t a, read_only image2d_t b, read_only image2d_t c,
                  read_only image2d_t d, read_only image2d_t e, read_only image2d_t f,
                  read_only image2d_t g, read_only image2d_t h, write_only image2d_t output, int gap)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const int2 size = get_image_dim(a);
    const int2 cell = at / (size + gap), within = at % (size + gap);

    const float4 texels[] = {
        read_imagef(a, within), read_imagef(b, within), read_imagef(c, within), read_imagef(d, within),
        read_imagef(e, within), read_imagef(f, within), read_imagef(g, within), read_imagef(h, within),
    };
    write_imagef(output, at, all(within < size) ? texels[4 * cell.y + cell.x] : (float4)1.0f);
}
