/* The wrong results that a test asks the double for. */
#include <cmath>
#include <cstring>

#include "tests/device/cuda/double_parts.h"

namespace
{

template <typename Real> bool plant(const std::vector<fake::Range> &result, size_t parts)
{
    std::vector<Real *> entries;
    for (const fake::Range range : result)
        for (uintptr_t at = range.first; at + parts * sizeof(Real) <= range.end;
             at += parts * sizeof(Real))
            entries.push_back(reinterpret_cast<Real *>(at)); // NOLINT(performance-no-int-to-ptr)
    if (cuda_double.fault.kind == FAULT_ENTRY && !entries.empty()) {
        Real &real = *entries[fake::draw(entries.size())];
        const Real before = real;
        real += static_cast<Real>(cuda_double.fault.size) * (1 + std::abs(real));
        return real != before;
    }
    bool has_changed = false;
    for (size_t i = 0; parts == 2 && i < entries.size(); i++) {
        entries[i][1] = -entries[i][1];
        has_changed |= entries[i][1] != 0;
    }
    return has_changed;
}

} // namespace

bool fake::is_faulty(const char *name)
{
    double_fault &fault = cuda_double.fault;
    return fault.kind != FAULT_NONE && (!fault.call || strstr(name, fault.call)) &&
           ++fault.seen == fault.number;
}

void fake::plant_fault(const char *name, const std::vector<Range> &result)
{
    const char type = cuda_double.fault.type;
    const size_t parts = type == 'c' || type == 'z' ? 2 : 1;
    if (type == 's' || type == 'c' ? plant<float>(result, parts) : plant<double>(result, parts))
        cuda_double.fault.planted = name;
}
