import FoundationEssentials
import HubCore
import Services
import Signals

/// Whether one phone hears a beacon that is fixed at the garage.
struct FixedBeacon: Codable, Equatable {
    /// Metres from home at which the beacon is out of reach, whether or not the phone's `leave` came.
    private static let outOfReach = 1000.0

    private var isHeard = false
    /// The time of the newest report that was taken.
    private var newest = Date(timeIntervalSince1970: 0)

    private var presence: BeaconReport.Presence { isHeard ? .heard : .absent }

    /// Returns whether the report is news. The same state with a later time is news, since the message between the two
    /// may have been lost.
    private mutating func take(isHeard: Bool, at time: Date) -> Bool {
        guard time >= newest else { return false }
        defer { (self.isHeard, newest) = (isHeard, time) }
        return isHeard != self.isHeard || time > newest
    }

    static func watch(_ beacon: String, from person: String, hub: Context) {
        let entity = hub.declare(.binarySensor, "\(beacon)_\(person)")
        entity.deviceClass = "presence"
        let stored = hub.stored("heard.\(person)", default: FixedBeacon())
        var ranging = Ranging()
        var whereabouts = Whereabouts()
        hub.onceAllDeclared { whereabouts.home = hub.services.first(Place.self, named: FenceReport.home, by: \.name) }
        Ranging.addStatus(of: entity, hub: hub)

        func report(from source: BeaconReport.Source, isRetained: Bool = false) {
            let state = stored.value
            entity.state = state.presence.state
            ranging = Ranging()
            entity.attributes = ranging.attributes
            hub.signals.emit(
                BeaconReport(state.presence, from: source, time: state.newest, isRetained: isRetained),
                about: "\(beacon)/\(person)")
        }
        func take(isHeard: Bool, at time: Date, isRetained: Bool, isInferred: Bool = false) {
            var state = stored.value
            guard state.take(isHeard: isHeard, at: time), !isInferred || stored.value.isHeard else {
                return stored.setLazily(state)
            }
            stored.value = state
            hub.log("\(person)'s phone \(isHeard ? "hears" : "no longer hears") the beacon \(beacon).")
            report(from: .phone, isRetained: isRetained)
        }

        hub.onStart { report(from: .memory) }
        hub.signals.on(PhoneReport.self, about: person) { report in
            if let fix = report.fix { whereabouts.take(fix) }
            if case .range(beacon, let metres) = report.content, stored.value.isHeard,
                ranging.take(metres: metres, at: hub.now.uptime)
            {
                entity.attributes = ranging.attributes
            }
            guard case .beacon(beacon, let entered) = report.content else { return }
            guard whereabouts.rulesOutHome(at: report.time) else {
                return take(isHeard: entered, at: report.time, isRetained: report.isRetained)
            }
            // The phone is too far away to hear our beacon. Many beacons keep the identity that their maker or an
            // example gave them.
            guard entered else {
                return take(isHeard: false, at: report.time, isRetained: report.isRetained, isInferred: true)
            }
            hub.signals.emit(
                BeaconReport(stored.value.presence, from: .elsewhere, time: report.time, isRetained: report.isRetained),
                about: "\(beacon)/\(person)")
        }
        hub.signals.on(FenceReport.self, about: "\(FenceReport.home)/\(person)") { report in
            if report.distance ?? 0 > outOfReach {
                take(isHeard: false, at: report.time, isRetained: report.isRetained, isInferred: true)
            }
        }
    }
}
