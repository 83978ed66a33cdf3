// The @variables of the blocks that are running.
#pragma once

#include "pg/memory.h"
#include "pg/nodes.h"

#include <map>

namespace feature_ext::templates {

// Those of one block. It must not outlive the memory context that was current when it was made.
class Variables {
public:
    explicit Variables(Variables *outer) : outer_(outer) {}

    // Names have their @, and ignore case. A name that no enclosing block has set is this block's.
    void set(std::string_view name, const Const &value);

    // A copy in the current memory context, or nullptr if it is not set.
    Const *get(std::string_view name) const;

private:
    using Values = std::map<std::string_view, Const *, std::less<>,
                            kernels::Allocator<std::pair<const std::string_view, Const *>>>;

    Variables *outer_;
    MemoryContext memory_ = CurrentMemoryContext;
    Values values_;
};

} // namespace feature_ext::templates
