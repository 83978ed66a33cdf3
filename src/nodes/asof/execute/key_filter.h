// A Bloom filter of the left side's keys. It keeps right rows that can match nothing out of a merge, so that
// a few left rows do not cost a spill of the whole right side. It gives up if the left rows are many.
#pragma once

#include "engine/vector/entity_key.h"

extern "C" {
#include <storage/barrier.h>
#include <storage/spin.h>
}

namespace feature_ext::join {

class KeyFilter {
    using Words = std::array<uint64, 4096>;

public:
    // What the processes that divide the left side share.
    struct Shared {
        void initialize();

        Barrier builders;
        slock_t lock;
        bool has_given_up;
        Words words;
    };

    // Makes this filter one of several that are combined in finish(). Null ends the sharing.
    void share(Shared *shared) { shared_ = shared; }

    // Call this before the first left row is read.
    void begin();
    // This and select() leave garbage in the current memory context.
    void add(engine::EntityKey &key, const engine::Batch &left);
    // Waits until the other processes have added their rows, or given up.
    void finish();

    // The right rows whose key may be among the left keys. The result lasts until the next call.
    engine::Selection select(engine::EntityKey &key, const engine::Batch &right);

private:
    void leave();

    Shared *shared_ = nullptr;
    bool is_builder_ = false; // the other processes wait for this one
    bool has_given_up_ = false;
    int64 rows_ = 0;
    Words words_{};
    std::array<uint16, engine::block_rows> selected_{};
};

} // namespace feature_ext::join
