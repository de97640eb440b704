/* Complex numbers for the kernels. */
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

#endif
