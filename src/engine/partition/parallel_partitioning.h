// The shared memory of a parallel-aware node that divides a scan and partitions its rows. The node's
// callbacks for parallel plans call the methods of the same names.
#pragma once

#include "engine/partition/partitioner.h"
#include "engine/scan/divided_scan.h"

extern "C" {
#include <nodes/execnodes.h>
}

namespace feature_ext::engine {

class ParallelPartitioning {
public:
    // `scan` is null if the input is a partial plan, which divides its rows by itself.
    ParallelPartitioning(DividedScan *scan, Partitioner &partitioner, EState *executor)
        : scan_(scan), partitioner_(&partitioner), executor_(executor) {}
    // This form is for an input that gives each process whole entities, so that no rows pass between
    // processes.
    explicit ParallelPartitioning(DividedScan *scan) : scan_(scan) {}

    size_t estimate() const;
    void initialize(const ParallelContext *workers, void *memory);
    void reinitialize();
    void initialize_worker(void *memory);
    void shutdown();

    bool is_attached() const { return shared_ != nullptr; }

private:
    struct Shared {
        RunDirectory directory;
        int processes;
    };

    void *scan_memory() const { return reinterpret_cast<char *>(shared_) + MAXALIGN(sizeof(Shared)); }

    DividedScan *scan_;
    Partitioner *partitioner_ = nullptr;
    EState *executor_ = nullptr;
    Shared *shared_ = nullptr;
    dsa_area *area_ = nullptr;
};

} // namespace feature_ext::engine
