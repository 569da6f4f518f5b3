import HubCore

/// Has bluetoothd advertise something on an adapter, with or without a GATT service behind it.
final class Peripheral {
    struct Service {
        let objects: BusValue
        let answer: (BusMessage) -> [BusValue]?
    }

    static let root = "/hubd"
    static let properties = "org.freedesktop.DBus.Properties"
    private static let advertPath = "\(root)/advert"

    var service: Service?
    private(set) var bus: SystemBus?
    private let adapterPath: String
    private let advert: BusValue
    private let hub: Context
    private let health: DeviceHealth
    private let soon: HubTimer
    private let deadline: HubTimer

    init(_ subject: String, adapter: Adapter, advert: BusValue, hub: Context) {
        self.advert = advert
        self.hub = hub
        adapterPath = "/org/bluez/\(adapter)"
        health = DeviceHealth("\(subject) on \(adapter)", hub: hub)
        soon = hub.timer()
        deadline = hub.timer()
        hub.onStart(connect)
        hub.status.addCheck("\(subject.lowercased()) on \(adapter)", needsBroker: false) { [self] in
            if let block = adapter.block { throw block }
            return try finding()
        }
    }

    private func connect() {
        guard let io = hub.io else { return }
        let bus: SystemBus
        do { bus = try SystemBus() } catch { return health.failed(error, retrying: connect) }
        self.bus = bus
        bus.serve(Self.root) { [unowned self] call in
            switch (call.path, call.member) {
            case (Self.advertPath, "GetAll"): [advert]
            case (Self.advertPath, "Release"): []
            case (Self.root, "GetManagedObjects"): service.map { [$0.objects] }
            default: service?.answer(call)
            }
        }
        // bluetoothd forgets everything when it restarts, or when the adapter is plugged in again.
        bus.onSignal("type='signal',sender='org.bluez',member='InterfacesAdded',arg0path='\(adapterPath)'") {
            [unowned self] in
            soon.start(after: .seconds(1), register)
        }
        io.watch(bus.descriptor, wantsToWrite: { bus.wantsToWrite }, ready: process)
        register()
    }

    private func process() {
        guard let bus else { return }
        // A bus that has closed no longer tells its descriptor.
        let descriptor = bus.descriptor
        do { try bus.process() } catch {
            hub.io?.unwatch(descriptor)
            self.bus = nil
            health.failed(error, retrying: connect)
        }
        watchDeadline()
    }

    private func watchDeadline() { deadline.start(at: bus?.deadline, process) }

    private func register() {
        let none = BusValue.properties([:])
        var steps = [
            (
                Self.properties, "Set",
                [BusValue.string("org.bluez.Adapter1"), .string("Powered"), .variant(.flag(true))]
            )
        ]
        if service != nil { steps.append(("org.bluez.GattManager1", "RegisterApplication", [.path(Self.root), none])) }
        take(
            (steps + [("org.bluez.LEAdvertisingManager1", "RegisterAdvertisement", [.path(Self.advertPath), none])])[
                ...])
    }

    private func take(_ steps: ArraySlice<(String, String, [BusValue])>) {
        guard let (interface, member, values) = steps.first else {
            health.recovered()
            // Nothing tells of a bluetoothd that stops or hangs, and each step may be repeated.
            return soon.start(after: .seconds(60), register)
        }
        defer { watchDeadline() }
        bus?.callBlueZ(adapterPath, interface, member, values) { [unowned self] reply in
            guard let error = reply.error, !error.name.hasSuffix("AlreadyExists") else {
                return take(steps.dropFirst())
            }
            health.failed(Self.explain(error), retrying: register)
        }
    }

    private func finding() throws -> String {
        let bus = try SystemBus()
        var answer: Result<String, Failure>?
        bus.callBlueZ(adapterPath, Self.properties, "GetAll", [.string("org.bluez.LEAdvertisingManager1")]) {
            answer =
                $0.error.map { .failure(Self.explain($0)) }
                ?? .success("bluetoothd runs, and the adapter can advertise.")
        }
        // sd-bus itself answers with an error once the call has timed out.
        while true {
            if let answer { return try answer.get() }
            try bus.waitASecond()
        }
    }

    private static func explain(_ error: (name: String, text: String)) -> Failure {
        switch error.name.split(separator: ".").last {
        case "UnknownObject", "UnknownMethod", "InvalidArgs":
            Failure("bluetoothd has no such adapter, or it cannot advertise")
        case "NoReply": Failure("bluetoothd does not answer. Run `sudo systemctl restart bluetooth`")
        case "AccessDenied": Failure("D-Bus denies it. Join the group bluetooth")
        default:
            Failure(
                error.name.hasPrefix("org.bluez")
                    ? "bluetoothd says: \(error.text)" : "bluetoothd does not run. Run `sudo systemctl start bluetooth`"
            )
        }
    }
}

/// Makes the hub an iBeacon.
public func advertiseBeacon(
    uuid: UInt128, major: UInt16, minor: UInt16, power: Int8, on adapter: Adapter, hub: Context
) {
    let numbers = UInt32(major) << 16 | UInt32(minor)
    let frame =
        [0x02, 0x15] + withUnsafeBytes(of: uuid.bigEndian, Array.init)
        + withUnsafeBytes(of: numbers.bigEndian, Array.init) + [UInt8(bitPattern: power)]
    // The type is not "broadcast": for that Linux sets a random address, which an older controller refuses while it
    // scans.
    let advert = BusValue.properties([
        "Type": .string("peripheral"), "Discoverable": .flag(true), "MinInterval": .uint32(100),
        "MaxInterval": .uint32(150),
        "ManufacturerData": .map(entry: "qv", [(.uint16(0x004C), .variant(.bytes(frame)))]),
    ])
    _ = Peripheral("Advertising the beacon", adapter: adapter, advert: advert, hub: hub)
}
