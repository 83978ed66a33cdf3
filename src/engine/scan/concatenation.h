// The rows of several sources with the same columns, one source after the other.
#pragma once

#include "engine/vector/batch_source.h"

namespace feature_ext::engine {

class Concatenation final : public BatchSource {
public:
    // The source must be able to list its parts, as a PlanScan always is.
    void add(BatchSource *source) { sources_.push_back(source); }

    void start() override {
        std::ranges::for_each(sources_, &BatchSource::start);
        current_ = 0;
    }

    const Batch *next() override {
        for (; current_ < sources_.size(); ++current_) {
            if (const Batch *batch = sources_[current_]->next())
                return batch;
        }
        current_ = 0; // a DividedScan may now give any source a new range
        return nullptr;
    }

    void close() override { std::ranges::for_each(sources_, &BatchSource::close); }

    bool list_parts(Vector<ScanPart *> &parts) override {
        for (BatchSource *source : sources_) {
            [[maybe_unused]] const bool is_listed = source->list_parts(parts);
            Assert(is_listed);
        }
        return true;
    }

private:
    Vector<BatchSource *> sources_;
    size_t current_ = 0;
};

} // namespace feature_ext::engine
