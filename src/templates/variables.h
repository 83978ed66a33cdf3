// The @variables of the blocks that are running.
#pragma once

#include "pg/memory.h"
#include "pg/nodes.h"

#include <map>

namespace feature_ext::templates {

// The variables of one block. The object must not outlive the memory context that was current when it was
// made.
class Variables {
public:
    explicit Variables(Variables *outer) : outer_(outer) {}

    // Sets the variable in the innermost block that has it, or else in this block. A name includes its @, and
    // ignores case.
    void set(std::string_view name, const Const &value);

    // Returns a copy of the value in the current memory context, or nullptr if the variable is not set.
    Const *get(std::string_view name) const;

private:
    using Values = std::map<std::string_view, Const *, std::less<>,
                            kernels::Allocator<std::pair<const std::string_view, Const *>>>;

    Variables *outer_;
    MemoryContext memory_ = CurrentMemoryContext;
    Values values_;
};

} // namespace feature_ext::templates
