// The kernels that the runtime's tests launch.

#define AT (int2)(get_global_id(0), get_global_id(1))

kernel void add(read_only image2d_t in, write_only image2d_t out, uint amount)
{
    write_imageui(out, AT, read_imageui(in, AT) + amount);
}

// Without `extras`, a host binds any image that it has at hand to `mask` and `log`.
kernel void add_extras(read_only image2d_t in, write_only image2d_t out, read_only image2d_t mask,
                       write_only image2d_t log, int extras)
{
    uint4 texel = read_imageui(in, AT) + 1;
    if (extras) {
        texel += convert_uint4(read_imagef(mask, AT));
        write_imagei(log, AT, as_int4(texel));
    }
    write_imageui(out, AT, texel);
}

kernel void add_to_row(read_only image1d_buffer_t in, write_only image1d_buffer_t out, uint amount)
{
    const int x = get_global_id(0);
    write_imageui(out, x, read_imageui(in, x) + amount);
}

kernel void halve_depth(read_only image2d_depth_t in, write_only image2d_depth_t out)
{
    write_imagef(out, AT, 0.5f * read_imagef(in, AT));
}

// `radius` bounds a loop, which makes it worth specialising on.
kernel void sum_row(read_only image2d_t in, write_only image2d_t out, int radius)
{
    const sampler_t border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    uint4 sum = 0;
    for (int x = -radius; x <= radius; x++)
        sum += read_imageui(in, border, AT + (int2)(x, 0));
    write_imageui(out, AT, sum);
}

kernel void probe(read_only image2d_t in, sampler_t sampler, float2 at, global float4 *out)
{
    *out = read_imagef(in, sampler, at);
}

kernel void probe_two(read_only image2d_t a, read_only image2d_t b, global float4 *out)
{
    *out = read_imagef(a, AT) + read_imagef(b, AT);
}

// Long enough that the host has dropped its handles well before the read.
kernel void read_late(read_only image2d_t in, global const uint *seed, global uint *out, int rounds)
{
    uint state = *seed;
    for (int i = 0; i < rounds; i++)
        state = state * state + 1;
    *out = read_imageui(in, (int2)(state & 1, 0)).x + *seed;
}

kernel void reverse(global uint *data, local uint *scratch, int count)
{
    for (int i = get_local_id(0); i < count; i += get_local_size(0))
        scratch[i] = data[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_local_id(0); i < count; i += get_local_size(0))
        data[i] = scratch[count - 1 - i];
}

typedef struct { char tag; double weight; } Pair;

kernel void echo(char a, long b, short c, float3 d, Pair e, constant int *f, global int *absent,
                 global double *out)
{
    const double values[] = { a, b, c, d.z, e.tag, e.weight, f[1], absent == 0, get_global_id(0) };
    for (int i = 0; i < 9; i++)
        out[i] = values[i];
}

kernel void nothing(void) {}

global uint total;

kernel void accumulate(read_only image2d_t in, global uint *out)
{
    total += read_imageui(in, (int2)0).x;
    *out = total;
}

kernel void dilate(read_only image2d_t in, write_only image2d_t out)
{
    const sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    float4 most = 0.0f;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            most = fmax(most, read_imagef(in, edge, AT + (int2)(x, y)));
    write_imagef(out, AT, most);
}
