/// Whether the machine has been off since the hub last ran, and what that means for its clock.
///
/// A Pi has no battery clock. It wakes at the time at which it lost power, until a time server answers.
final class Boot {
    /// How long after a boot it is worth waiting for a time server.
    private static let patience = Duration.seconds(600)

    /// Whether this is the hub's first start since the machine booted, and not its first ever.
    let isNew: Bool
    private let clock: any HubClock
    private let id: Stored<String?>
    private let wasClockUnset: Stored<Bool>
    private let hasBatteryClock: Bool

    init(store: Store, clock: any HubClock, hasBatteryClock: Bool) {
        self.clock = clock
        self.hasBatteryClock = hasBatteryClock
        id = Stored(key: "hub.boot", initial: nil, store: store)
        wasClockUnset = Stored(key: "hub.clock_unset", initial: false, store: store)
        isNew = id.value.map { $0 != clock.bootID } ?? false
    }

    func noteStart() {
        id.value = clock.bootID
        wasClockUnset.value = (isNew || wasClockUnset.value) && !clock.isSynchronized
    }

    /// Whether the clock may be hours behind, because no time server has set it since the boot.
    var isClockUnset: Bool {
        if wasClockUnset.value, clock.isSynchronized { wasClockUnset.setSoon(false) }
        return wasClockUnset.value && !hasBatteryClock
    }

    /// Whether the clock is unset and a time server may be about to answer.
    var awaitsTimeServer: Bool { isClockUnset && clock.timeSinceBoot < Self.patience }
}
