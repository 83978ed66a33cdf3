// Divides a scan among the processes of a parallel plan, so that each row is read once.
//
// The source's ScanParts are treated as one sequence, and each process claims one range of it after another.
// Such a range is a morsel. Morsels are numbered in stored order, and shrink towards the end, so that there
// are few of them and the processes finish together. A row's position is its morsel's number followed by its
// own number within the morsel. So positions order the rows as a serial scan would, whichever process has
// read them.
#pragma once

#include "engine/vector/batch_source.h"

extern "C" {
#include <storage/spin.h>
}

namespace feature_ext::engine {

inline constexpr int position_bits_in_morsel = 40;

inline int64 morsel_of(int64 position) {
    return position >> position_bits_in_morsel;
}

class DividedScan final : public BatchSource {
public:
    // With `adds_positions`, batches have the source's `width` columns and then the position, as a bigint.
    DividedScan(BatchSource &source, size_t width, bool adds_positions);

    // These manage the shared memory. Without it, as after detach(), this process reads all rows.
    size_t shared_bytes();
    void initialize_shared(void *memory, int processes);
    void attach(void *memory);
    void detach() { shared_ = nullptr; }

    void start() override;
    // Starts a scan in which this process reads all rows, and claims no morsels.
    void start_undivided();
    const Batch *next() override;
    void close() override { source_.close(); }

private:
    // The state in shared memory. It is followed by the size of each part.
    struct Shared {
        slock_t lock;
        int processes;
        int64 parts;
        int64 total;
        int64 claimed;
        int64 morsels;

        int64 *sizes() { return reinterpret_cast<int64 *>(this + 1); }
    };

    std::span<ScanPart *const> parts();
    bool claim_morsel();

    BatchSource &source_;
    bool adds_positions_;
    BatchBuffer output_;
    Vector<ScanPart *> parts_;
    Shared *shared_ = nullptr;
    bool is_divided_ = false;
    bool is_reading_ = false;
    int64 position_ = 0;
};

} // namespace feature_ext::engine
