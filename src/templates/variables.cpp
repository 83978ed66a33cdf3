#include "templates/variables.h"

extern "C" {
#include <parser/scansup.h>
}

namespace feature_ext::templates {
namespace {

const char *folded(std::string_view name) {
    return downcase_identifier(name.data(), static_cast<int>(name.size()), false, false);
}

} // namespace

void Variables::set(std::string_view name, const Const &value) {
    const char *key = folded(name);
    for (Variables *block = this; block != nullptr; block = block->outer_) {
        const auto found = block->values_.find(key);
        if (found == block->values_.end())
            continue;
        const MemoryScope scope(block->memory_);
        Const *old = std::exchange(found->second, copy_node(&value));
        if (!old->constbyval && !old->constisnull)
            pfree(DatumGetPointer(old->constvalue));
        pfree(old);
        return;
    }
    const MemoryScope scope(memory_);
    values_.emplace(pstrdup(key), copy_node(&value));
}

Const *Variables::get(std::string_view name) const {
    const char *key = folded(name);
    for (const Variables *block = this; block != nullptr; block = block->outer_) {
        if (const auto found = block->values_.find(key); found != block->values_.end())
            return copy_node(found->second);
    }
    return nullptr;
}

} // namespace feature_ext::templates
