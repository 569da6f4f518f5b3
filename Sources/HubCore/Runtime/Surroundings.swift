import FoundationEssentials

/// The way to a connected broker, real or virtual.
protocol Uplink: AnyObject {
    func subscribe(_ filter: Bus.Filter)
    func unsubscribe(_ filter: Bus.Filter)
    func send(_ messages: [Message])
    var isCatchingUp: Bool { get }
}

extension Uplink {
    var isCatchingUp: Bool { false }
}

/// What differs between a live hub and one in virtual time.
struct Surroundings {
    let clock: any HubClock
    let log: Log
    let randomBytes: (Int) -> [UInt8]
    /// The event loop, or nil where the hub may touch no device.
    var loop: EventLoop?
    var isReload = false
    var isScenario = false
    /// Whether signals are published as JSON. A simulation that reads no signal is a quarter faster without that.
    var mirrorsSignals = true
    var secretKey: (_ creating: Bool) throws(Failure) -> [UInt8] = { _ in Array(repeating: 0, count: KeyFile.length) }
}

extension Surroundings {
    static var nowhere: Surroundings {
        let clock = VirtualClock(start: Date())
        return Surroundings(
            clock: clock, log: Log(clock: clock) { _, _ in }, randomBytes: { Array(repeating: 0, count: $0) })
    }
}
