import Drivers
import HubCore
import Synchronization
import Zeroconf

/// Has avahi-daemon announce the bridge by multicast DNS, which is how the Home app finds it.
final class Announcer: Sendable {
    private let records = Mutex<[String]>([])
    private let wakeUp = Inbox<Void>()

    init(name: String, address: NetworkAddress, hub: Context) {
        let port = UInt16(address.port)
        let isOnlyIPv4 = !address.host.contains(":")
        DeviceThread<Void>("HomeKit's announcement", hub: hub) { [self] thread throws(Failure) in
            try announce(name, port: port, isOnlyIPv4: isOnlyIPv4, on: thread)
        } tell: { _ in
        }
    }

    /// Replaces the TXT records, each given as `key=value`.
    func update(_ new: [String]) {
        records.withLock { $0 = new }
        wakeUp.post(())
    }

    /// The announcement lasts as long as the connection to Avahi. After a failure the thread starts afresh.
    private func announce(_ ownName: String, port: UInt16, isOnlyIPv4: Bool, on thread: DeviceThread<Void>)
        throws(Failure)
    {
        let running = "2"
        let collision = "3"
        let failure = "4"
        let avahi = try Avahi()
        let host = try avahi.ask("GetHostName")
        let group = try avahi.ask("EntryGroupNew")
        var name = ownName
        var announced = [String]()
        var isNameTakenHere = false
        while thread.goesOn {
            avahi.discardSignals()
            guard try avahi.ask("GetState") == running, try avahi.ask("GetHostName") == host else {
                throw Failure("Avahi is choosing this machine's name")
            }
            let state = try avahi.ask("GetState", of: group)
            let wanted = records.withLock { $0 }
            guard state != failure else { throw Failure("Avahi could not announce it") }
            if state == collision || isNameTakenHere {
                name = try avahi.ask("GetAlternativeServiceName", [.text(name)])
                announced = []
                isNameTakenHere = false
                try avahi.ask("Reset", of: group)
            }
            let service: [Avahi.Value] = [
                .int(-1), .int(isOnlyIPv4 ? 0 : -1), .flags, .text(name), .text("_hap._tcp"), .text(""),
            ]
            if announced.isEmpty, !wanted.isEmpty {
                do {
                    try avahi.ask("AddService", of: group, service + [.text(""), .port(port), .records(wanted)])
                } catch {
                    guard error == Avahi.localCollision else { throw error }
                    isNameTakenHere = true
                    continue
                }
                try avahi.ask("Commit", of: group)
                thread.post(())
            } else if wanted != announced {
                try avahi.ask("UpdateServiceTxt", of: group, service + [.records(wanted)])
            }
            announced = wanted
            avahi.waitForSignal(or: wakeUp.descriptor)
            _ = wakeUp.takeAll()
        }
    }
}
