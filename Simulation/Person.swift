/// Someone who commutes, walks the dog, gardens and sleeps.
final class Person {
    let phone: Phone
    private let house: Household
    /// Nil where the phone hears a fixed beacon instead.
    private let tag: String?
    private var isCarHome = true
    private var isAway = false

    private var world: World { house.world }
    private var opener: Opener { house.opener }

    init(_ name: String, tag: String?, house: Household) {
        (self.house, self.tag) = (house, tag)
        phone = Phone(
            name, isAndroid: house.fittings.usesAndroid, hasOuterRegion: house.fittings.opensForCarsOnly,
            network: house.network)
        if tag != nil { announceTag() }
    }

    func plan(dayOfWeek: Int) {
        func at(_ from: Int, _ to: Int, _ action: @escaping () -> Void) {
            world.after(world.between(from * hour, to * hour)) { if !self.isAway { action() } }
        }
        for _ in 0..<3 { at(0, 6, phone.drift) }
        if world.chance(1 / 700) { at(0, 23, phone.stray) }
        if world.chance(0.1) {
            world.after(world.between(0, day)) { self.phone.goOffline(for: self.world.between(minute, 3 * hour)) }
        }
        if dayOfWeek < 5 { at(7, 8) { self.drive(for: self.world.between(8 * hour, 10 * hour)) } }
        if dayOfWeek >= 5, world.chance(0.6) { at(9, 12) { self.drive(for: self.world.between(5 * minute, 2 * hour)) } }
        if dayOfWeek >= 5, world.chance(0.4) { at(15, 16, garden) }
        if world.chance(0.5) { at(20, 21, walkTheDog) }
    }

    // MARK: By car

    private func drive(for length: Time) {
        isAway = true
        passBeacon(true)
        house.provokeFault()
        house.openByHand { [self] in
            house.crossBeam()
            isCarHome = false
            world.after(12 * second) { if self.world.chance(0.7) { self.house.closeByHand() } }
            world.after(45 * second) { self.passBeacon(false) }
            let trip = ArrivalRecord(leftAt: world.now, needsSpeed: house.fittings.opensForCarsOnly)
            phone.trip = trip
            // A short errand cannot go far.
            let distance = world.between(1200, max(1200, min(20000, length / 300)))
            world.after(20 * second) { [self] in
                phone.travel(to: 150, speed: 20) { self.phone.travel(to: distance, speed: 50) }
            }
            world.after(length - minute - Phone.time(toCover: distance - 600, speed: 50)) { [self] in
                phone.travel(to: 600, speed: 50) { self.comeHome(trip) }
            }
        }
    }

    private func comeHome(_ trip: ArrivalRecord) {
        house.provokeFault()
        phone.travel(to: 150, speed: 40) { [self] in phone.travel(to: 20, speed: 20) { self.arrive(trip) } }
    }

    private func arrive(_ trip: ArrivalRecord) {
        house.network.remark("arrival by car")
        trip.begin(at: world.now, hasTag: tag != nil, isInService: house.network.isInService)
        house.judge.someoneWantsIn(for: 3 * minute)
        trip.wasDoorClosed = opener.isClosed
        isCarHome = true
        passBeacon(true)
        sendTag()
        waitForTheDoor(trip, until: world.now + 45 * second)
    }

    private func waitForTheDoor(_ trip: ArrivalRecord, until end: Time) {
        let isOpening = opener.motion == .up || opener.isAtRestOpen
        guard isOpening || world.now >= end else {
            return world.after(second) { self.waitForTheDoor(trip, until: end) }
        }
        house.judge.count(trip, opened: isOpening)
        house.openByHand { [self] in
            house.crossBeam()
            phone.travel(to: 5, speed: 5)
            if world.chance(0.4) { world.after(world.between(15 * second, 3 * minute), house.closeByHand) }
            world.after(world.between(minute, 4 * minute)) { [self] in
                passBeacon(false)
                isAway = false
                if world.chance(0.2) { world.after(world.between(minute, 10 * minute), fetchTheBins) }
            }
        }
    }

    /// A gateway that pauses between scans, and misses one sighting in fifty.
    private func announceTag() {
        if isCarHome, world.now == world.landedAt || !world.chance(0.02) { sendTag() }
        world.after(world.between(10 * second, 20 * second), isRoutine: true, announceTag)
    }

    private func sendTag() { if let tag { house.devices.tagGateway?.sight(tag) } }

    // MARK: On foot

    private func passBeacon(_ isHeard: Bool) { if tag == nil { phone.hear(beacon: isHeard) } }

    /// Past the beacon again, so soon after coming home that a rule which stayed ready would open.
    private func fetchTheBins() {
        passBeacon(true)
        world.after(minute) { self.passBeacon(false) }
    }

    private func walkTheDog() {
        let furthest = world.chance(0.1) ? 1500 : world.between(200, 900)
        isAway = true
        passBeacon(true)
        world.after(minute) { self.passBeacon(false) }
        phone.travel(to: furthest, speed: 5) { [self] in
            world.after(world.between(0, 20 * minute)) { [self] in phone.travel(to: 10, speed: 5, then: walkIn) }
        }
    }

    private func walkIn() {
        house.network.remark("arrival on foot")
        house.judge.someoneWantsIn(for: 3 * minute, onFoot: true)
        passBeacon(true)
        world.after(minute) { [self] in
            passBeacon(false)
            isAway = false
        }
    }

    /// In and out of the beacon's range, and over the fence. The door may stay open, with a barrow under it.
    private func garden() {
        for turn in 0..<12 {
            world.after(turn * 8 * minute + world.between(0, 5 * minute)) { [self] in
                passBeacon(turn.isMultiple(of: 2))
                phone.travel(to: turn == 11 ? 10 : world.between(0, 130), speed: 3)
            }
        }
        guard world.chance(0.5) else { return }
        house.openByHand { [self] in if world.chance(0.3) { house.block(for: world.between(5 * minute, hour)) } }
        world.after(100 * minute, house.closeByHand)
    }
}
