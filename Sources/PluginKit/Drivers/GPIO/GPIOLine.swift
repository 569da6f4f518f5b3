import CGPIO
import Glibc
import HubCore

/// A line that the hub holds. Setting it is one system call, so a pulse's thread may do that.
final class GPIOLine: @unchecked Sendable {
    private let chip: GPIOChip
    private let offset: UInt32
    private let handle: UnsafeMutableRawPointer

    var descriptor: Int32 { hubd_line_descriptor(handle) }

    /// An output is inactive from its first instant.
    init(_ address: GPIOAddress, isOutput: Bool, activeLow: Bool, pull: Int32 = 0) throws(Failure) {
        let (chip, offset) = try address.find()
        guard
            let handle = hubd_line_request(
                chip.handle, hubd_line_use(offset: offset, is_output: isOutput, active_low: activeLow, pull: pull))
        else {
            throw errno == EBUSY
                ? chip.busy(offset) : Failure("cannot request line \(offset) of \(chip): \(OS.lastError)")
        }
        self.chip = chip
        self.offset = offset
        self.handle = handle
    }

    deinit { hubd_line_release(handle) }

    func set(active: Bool) throws(Failure) { try check(hubd_line_set(handle, offset, active)) }

    func isActive() throws(Failure) -> Bool { try check(hubd_line_get(handle, offset)) == 1 }

    func takeEdges() throws(Failure) { try check(hubd_line_take_edges(handle)) }

    /// Blocks until the next edge, or returns nil if none comes in time. The edge's time is the kernel's.
    func nextEdge(withinMilliseconds patience: Int32) throws(Failure) -> (isRising: Bool, time: Duration)? {
        var waiting = pollfd(fd: descriptor, events: Int16(POLLIN), revents: 0)
        var edge = hubd_edge()
        guard poll(&waiting, 1, patience) == 1 else { return nil }
        try check(hubd_line_take_edge(handle, &edge))
        return (edge.is_rising, .nanoseconds(edge.nanoseconds))
    }

    @discardableResult
    private func check(_ result: Int32) throws(Failure) -> Int32 {
        guard result >= 0 else { throw Failure("its line failed: \(OS.lastError)") }
        return result
    }
}
