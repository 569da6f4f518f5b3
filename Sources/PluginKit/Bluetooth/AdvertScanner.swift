import Glibc
import HubCore

/// Something that hears adverts: one of this machine's adapters, or a device that passes them on.
public protocol AdvertSource: AnyObject {
    /// Whether silence would mean that nothing is in range.
    var isListening: Bool { get }
    /// `changed` is called when `isListening` changes, and `heard` with each advert.
    func listen(changed: @escaping () -> Void, heard: @escaping (Advert) -> Void)
}

/// A kind of device that passes adverts on. List it in a plugin's `extensions`, and a beacon's `heard_by` takes
/// `KEY: NAME`, for a name under that plugin's key.
public struct AdvertProxies: Extension {
    public let pluginKey: String
    public let keyHelp: [String: String]
    public let source: (_ name: String, Context) -> any AdvertSource

    public init(pluginKey: String, help: String, source: @escaping (_ name: String, Context) -> any AdvertSource) {
        self.pluginKey = pluginKey
        keyHelp = ["heard_by.\(pluginKey)": help]
        self.source = source
    }
}

/// Keeps one adapter scanning, for all the tags that it listens for.
public final class AdvertScanner: AdvertSource {
    /// A stalled scan looks like an empty street, so after this much silence it is started afresh.
    private static let longestSilence = Duration.seconds(10)

    public private(set) var isListening = false

    private let adapter: Adapter
    private let hub: Context
    private let health: DeviceHealth
    private let watchdog: HubTimer
    private var listeners: [(changed: () -> Void, heard: (Advert) -> Void)] = []
    private var socket: Int32?
    private var isStarting = false
    private var lastHeard = Duration.zero

    /// The one scanner of an adapter.
    public static func shared(_ adapter: Adapter, hub: Context) -> AdvertScanner {
        hub.services.shared("scanner \(adapter)") { AdvertScanner(adapter, hub: $0) }
    }

    private init(_ adapter: Adapter, hub: Context) {
        self.adapter = adapter
        self.hub = hub
        health = DeviceHealth("Scanning on \(adapter)", hub: hub)
        watchdog = hub.timer()
        hub.onStart(start)
        hub.onStop { [self] in if isListening { try? adapter.setScanning(false) } }
        hub.status.addCheck("scanning on \(adapter)", needsBroker: false, adapter.finding)
    }

    public func listen(changed: @escaping () -> Void, heard: @escaping (Advert) -> Void) {
        listeners.append((changed, heard))
    }

    private func start() {
        guard let io = hub.io, !isStarting else { return }
        if socket == nil {
            do { socket = try adapter.listen() } catch { return fail(error) }
            socket.map { io.watch($0, ready: read) }
        }
        isStarting = true
        io.run { [adapter] () throws(Failure) in
            try adapter.setScanning(true)
        } then: { [self] result in
            // Read the echoes of the scanner's own commands now, so that they do not look like another program's.
            read()
            isStarting = false
            if case .failure(let failure) = result { return fail(failure) }
            guard socket != nil else { return fail(Failure("it was unplugged")) }
            health.recovered()
            setListening(true)
            lastHeard = hub.now.uptime
            keepWatch()
        }
    }

    private func read() {
        guard let socket else { return }
        do {
            try readPackets(from: socket) { packet in
                // bluetoothd or the kernel has stopped the scan, or started one that filters duplicates.
                if !isStarting, Adapter.isScanSwitch(packet) { watchdog.start(after: .seconds(1), start) }
                Advert.forEach(inEvent: packet) { advert in
                    lastHeard = hub.now.uptime
                    for listener in listeners { listener.heard(advert) }
                }
            }
        } catch {
            fail(error)
        }
    }

    private func keepWatch() {
        watchdog.start(at: lastHeard + Self.longestSilence) { [self] in
            if hub.now.uptime >= lastHeard + Self.longestSilence { start() } else { keepWatch() }
        }
    }

    private func fail(_ failure: Failure) {
        if let socket = exchange(&socket, with: nil) {
            hub.io?.unwatch(socket)
            close(socket)
        }
        watchdog.cancel()
        health.failed(failure, retrying: start)
        setListening(false)
    }

    private func setListening(_ new: Bool) {
        guard exchange(&isListening, with: new) != new else { return }
        for listener in listeners { listener.changed() }
    }
}
