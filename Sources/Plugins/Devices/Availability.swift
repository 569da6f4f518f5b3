import HubCore

/// Whether a device behind the broker can be reached: the broker is there, and the device has not said `offline`.
package final class Availability {
    package private(set) var isOnline = false
    package var onChange: () -> Void = {}
    /// Kept through an outage, so that a dead device does not count as alive until its retained will arrives again.
    private var saidOffline = false
    private let hub: Context

    package init(topic: String?, hub: Context) {
        self.hub = hub
        hub.onBrokerChange(update)
        guard let topic else { return }
        hub.subscribe(topic) { [self] message in
            switch ((try? message.json())?["state"].string ?? message.text).trimmed.lowercased() {
            case "offline", "false": saidOffline = true
            case "online", "true": saidOffline = false
            case "": return
            default: throw Failure("it says neither online nor offline")
            }
            update()
        }
    }

    /// The device has just spoken, so it is there, whatever it said before.
    package func noteSignOfLife() {
        saidOffline = false
        update()
    }

    private func update() {
        guard isOnline != (hub.isBrokerConnected && !saidOffline) else { return }
        isOnline.toggle()
        onChange()
    }
}
