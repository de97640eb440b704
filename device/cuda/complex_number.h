/* Complex numbers for the kernels, and the arithmetic that they share with real ones. */
#ifndef DEVICE_CUDA_COMPLEX_NUMBER_H
#define DEVICE_CUDA_COMPLEX_NUMBER_H

/* Aligned as a whole, so that it moves in one load or store. */
template <typename Real> struct alignas(2 * sizeof(Real)) Complex {
    Real re, im;
};

template <typename Real> __device__ Complex<Real> operator-(Complex<Real> a, Complex<Real> b)
{
    return {a.re - b.re, a.im - b.im};
}

template <typename Real> __device__ Complex<Real> operator+(Complex<Real> a, Complex<Real> b)
{
    return {a.re + b.re, a.im + b.im};
}

/* c - a b */
template <typename Real> __device__ Real minus_product(Real c, Real a, Real b)
{
    return c - a * b;
}

template <typename Real>
__device__ Complex<Real> minus_product(Complex<Real> c, Complex<Real> a, Complex<Real> b)
{
    return {c.re - a.re * b.re + a.im * b.im, c.im - a.im * b.re - a.re * b.im};
}

template <typename Real> __device__ Real conjugate_if(bool /*conjugates*/, Real a)
{
    return a;
}

template <typename Real> __device__ Complex<Real> conjugate_if(bool conjugates, Complex<Real> a)
{
    return {a.re, conjugates ? -a.im : a.im};
}

/* As LAPACK measures a pivot. */
template <typename Real> __device__ Real size_of(Real a)
{
    return a < 0 ? -a : a;
}

template <typename Real> __device__ Real size_of(Complex<Real> a)
{
    return size_of(a.re) + size_of(a.im);
}

/* The divisor is scaled first, since its square could overflow. */
template <typename Real> __device__ Complex<Real> operator/(Complex<Real> a, Complex<Real> b)
{
    const Real size = size_of(b);
    const Real re = b.re / size;
    const Real im = b.im / size;
    const Real scale = 1 / (re * b.re + im * b.im);
    return {(a.re * re + a.im * im) * scale, (a.im * re - a.re * im) * scale};
}

/* Of the real part. */
template <typename Real> __device__ Real root(Real a)
{
    return sqrt(a);
}

template <typename Real> __device__ Complex<Real> root(Complex<Real> a)
{
    return {root(a.re), 0};
}

template <typename Real> __device__ void set_to_one(Real &a)
{
    a = 1;
}

template <typename Real> __device__ void set_to_one(Complex<Real> &a)
{
    a = {1, 0};
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a template
/* Defines kernel_NAME, which gives a kernel's address for a type's letter. */
#define KERNEL_OF_TYPE(name)                                                                       \
    const void *kernel_##name(char type)                                                           \
    {                                                                                              \
        return reinterpret_cast<const void *>(type == 's'   ? &name<float>                         \
                                              : type == 'd' ? &name<double>                        \
                                              : type == 'c' ? &name<Complex<float>>                \
                                                            : &name<Complex<double>>);             \
    }
// NOLINTEND(bugprone-macro-parentheses)

#endif
