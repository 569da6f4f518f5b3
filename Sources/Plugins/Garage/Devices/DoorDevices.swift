import Drivers
import HubCore
import Signals

/// A door's relay, sensors and warning. It turns what they say into the door's events, and puts its questions to them.
final class DoorDevices {
    /// An opener's word must stand this long. A ratgdo can say `stopped` of a closed door, and take it back.
    private static let openersDebounce = Duration.seconds(1)

    let relay: any Output
    /// The relay, if it reports its door itself.
    let opener: (any SensingOpener)?
    let warning: WarningDevices
    var tell: (Door.Event) -> Void = { _ in }
    private let name: String
    private let hub: Context
    private var testimonies: [Door.Sensor: Testimony] = [:]

    var proofs: [Door.Sensor: Proof] { testimonies.mapValues(\.proof) }

    init(door name: String, relay: any Output, settings: GarageSettings, hub: Context) {
        self.name = name
        self.relay = relay
        opener = relay as? any SensingOpener
        self.hub = hub
        warning = settings.warning
        relay.onChange = { [unowned self] in noteChange(isOnline: self.relay.isOnline) }
        warning.onChange = { [unowned self] in noteChange(isOnline: $0) }
        hub.onStart(tellWhatIsOnline)
        for (role, sensor) in settings.sensors {
            hub.signals.on(SensorReport.self, about: sensor) { self.tell(.sensorChanged(role, $0)) }
        }
        hub.onceAllDeclared { [self] in
            for (role, sensor) in settings.sensors {
                if let testimony = hub.services.first(Testimony.self, named: sensor, by: \.sensor) {
                    follow(testimony, as: role)
                }
            }
        }
        if let opener { follow(opener) }
    }

    func warn(_ isOn: Bool) {
        warning.set(on: isOn)
        if isOn { opener?.wakeBeam() }
    }

    func ask(_ parts: Set<Door.Part>) {
        for role in [Door.Sensor.closedEnd, .openEnd, .beam] where parts.contains(.sensor(role)) {
            testimonies[role]?.ask()
        }
        if parts.contains(.relay) { relay.probe { self.tellLater(.heard(.relay)) } }
        if parts.contains(.warning) { warning.confirm { self.tellLater(.heard(.warning)) } }
        hub.afterCommit { self.tell(.questionsSent) }
    }

    private func follow(_ testimony: Testimony, as role: Door.Sensor) {
        testimonies[role] = testimony
        testimony.onWord { [unowned self] in tell(.heard(.sensor(role))) }
    }

    private func follow(_ opener: any SensingOpener) {
        let debouncer = Debouncer(OpenerReport(), time: Self.openersDebounce, hub: hub) { $0.closedEnd.isDefinite }
        debouncer.onReport = { [unowned self] in tell(.openerReported($0, isSettling: $1)) }
        var motion: Motion?
        var latest = OpenerReport()
        // One word of the opener changes up to three things, and the door learns of them together.
        let gather = { [unowned self, unowned opener] in
            hub.later(about: name) {
                let report = OpenerReport(
                    closedEnd: opener.closedEnd.reading, openEnd: opener.openEnd.reading, motion: motion)
                if exchange(&latest, with: report) != report { debouncer.take(report) }
            }
        }
        opener.closedEnd.onChange = gather
        opener.openEnd.onChange = gather
        opener.onMotion = {
            motion = $0
            gather()
        }
        // The beam is not debounced, since any break of it counts.
        opener.beam.onChange = { [unowned self, unowned beam = opener.beam] in
            tellLater(.sensorChanged(.beam, SensorReport(beam.reading)))
        }
        for (role, input) in [
            (Door.Sensor.closedEnd, opener.closedEnd), (.openEnd, opener.openEnd), (.beam, opener.beam),
        ] {
            follow(Testimony(of: input, sensor: name, hub: hub), as: role)
        }
    }

    /// A device that returns with the broker is reported after the broker, so that no pulse slips in between.
    private func noteChange(isOnline: Bool) {
        if isOnline { hub.later(about: name, tellWhatIsOnline) } else { tellWhatIsOnline() }
    }

    private func tellWhatIsOnline() {
        tell(.devicesChanged(isRelayOnline: relay.isOnline, areWarningsOnline: warning.isOnline))
    }

    private func tellLater(_ event: Door.Event) { hub.later(about: name) { self.tell(event) } }
}
