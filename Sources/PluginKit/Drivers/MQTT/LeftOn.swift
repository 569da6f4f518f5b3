import HubCore

/// Switches off a relay or buzzer that a crash or a lost connection may have left on.
///
/// One `off` on reconnecting is not enough: after a restart of the broker the device comes back later than the hub.
final class LeftOn {
    private static let interval = Duration.seconds(1)
    private static let intervalWhileUnheard = Duration.seconds(2)
    /// How many times `off` is repeated. By the last one a device has reconnected, if it is going to.
    private static let repeats = 120

    /// By this time a broker has noticed the loss of a device with any usual keep-alive.
    private static let longestSilentLoss = Duration.seconds(120)

    private let mayBeOn: Stored<Bool>
    private let timer: HubTimer
    private let afterPulse: HubTimer
    private let unheard: HubTimer
    private let switchOff: () -> Void
    private var remaining = 0

    init(name: String, hub: Context, switchOff: @escaping () -> Void) {
        mayBeOn = hub.stored("on.\(name)", default: false)
        timer = hub.timer()
        afterPulse = hub.timer()
        unheard = hub.timer()
        self.switchOff = switchOff
        hub.onBrokerChange { [self] in
            if hub.isBrokerConnected, mayBeOn.value { repeatOff(Self.repeats) } else { timer.cancel() }
        }
    }

    /// Notes that the device may be on. The note is on disk before the device is switched on.
    func noteOn() { mayBeOn.value = true }

    /// Call this when the broker has taken the `off` that follows an `on`.
    func noteOff() { if remaining == 0 { mayBeOn.setSoon(false) } }

    /// A relay with no availability may have dropped off in mid-pulse, and will not say when it is back.
    func noteUnwatchedPulse() { afterPulse.start(after: Self.longestSilentLoss, switchOff) }

    /// After a restart a device reconnects later than the hub, and may not say so. It must still get its `off`.
    func repeatUnheardOff(_ isNeeded: Bool) {
        if isNeeded { unheard.start(after: Self.intervalWhileUnheard, switchOff) } else { unheard.cancel() }
    }

    private func repeatOff(_ count: Int) {
        remaining = count
        guard count > 0 else { return noteOff() }
        timer.start(after: Self.interval) { [self] in
            switchOff()
            repeatOff(count - 1)
        }
    }
}
