import Bluetooth
import ESPHomeAPI
import HubCore

/// A device's Bluetooth proxy, as a listener for beacons.
///
/// A proxy serves only its newest subscriber, and tells the earlier one nothing. A tag that then seemed to be away would
/// later seem to arrive. So after each silence the hub subscribes again, and listens only while that is answered.
final class AdvertProxy: AdvertSource {
    private static let longestSilence = Duration.seconds(3)
    private static let (rawAdverts, scanning) = (1, 2)

    private(set) var isListening = false
    private let node: Node
    private let hub: Context
    private let timer: HubTimer
    private var listeners: [(changed: () -> Void, heard: (Advert) -> Void)] = []
    private var lastHeard = Duration.zero

    init(_ node: Node, hub: Context) {
        self.node = node
        self.hub = hub
        timer = hub.timer()
        node.onChange.append { [self] in
            timer.cancel()
            if node.isOnline { subscribe() } else { setListening(false) }
        }
        node.on(.scanner) { [self] in if $0.whole("state") == Self.scanning { noteSignOfLife() } }
        node.on(.adverts, take)
        hub.status.addCheck("adverts of \(node.name)", needsBroker: true) { [self] in
            guard hub.isLive else { return "Start the hub to see whether it passes them on." }
            guard isListening else {
                throw Failure("it passes none on. It needs `bluetooth_proxy:`, and no other client for that")
            }
            return "It passes them on."
        }
    }

    func listen(changed: @escaping () -> Void, heard: @escaping (Advert) -> Void) { listeners.append((changed, heard)) }

    private func subscribe() {
        node.send(.askAdverts, ["flags": JSON(Self.rawAdverts)])
        keepWatch(from: hub.now.uptime)
    }

    private func keepWatch(from start: Duration) {
        timer.start(at: start + Self.longestSilence) { [self] in
            guard lastHeard <= start else { return keepWatch(from: lastHeard) }
            if hub.now.uptime >= lastHeard + Self.longestSilence * 2 { setListening(false) }
            subscribe()
        }
    }

    private func take(_ batch: Record) {
        guard node.isOnline else { return }
        noteSignOfLife()
        // A device sends sixteen at most.
        for record in batch.records("adverts").prefix(64) {
            let advert = Advert(
                address: UInt64(truncatingIfNeeded: record.whole("address")),
                isRandomAddress: record["address_type"] == 1,
                rssi: Int8(exactly: record.whole("rssi")), frame: record.bytes("data").withUnsafeBytes(Frame.init))
            for listener in listeners { listener.heard(advert) }
        }
    }

    private func noteSignOfLife() {
        lastHeard = hub.now.uptime
        setListening(node.isOnline)
    }

    private func setListening(_ new: Bool) {
        guard exchange(&isListening, with: new) != new else { return }
        for listener in listeners { listener.changed() }
    }
}
