/// OwnTracks on an iPhone, reporting significant changes. It sleeps until the system wakes it.
final class IOSApp: TrackingApp {
    let longestFenceDelay = 30 * second
    private unowned let phone: Phone
    private let mayReadMotion: Bool
    /// The newest that the system has given the app, and the newest that it gave as a significant change.
    private var (lastFix, lastChange): (Fix, Fix)
    private var awakeUntil: Time = 0
    private var hasRequestWaiting = false
    private var isInMoveMode = false

    private var world: World { phone.world }

    /// The app tells a message's time from its fix's once they are over a second apart.
    private var createdAt: String {
        world.now - lastFix.time > second ? #","created_at":\#(World.stamp(world.now))"# : ""
    }

    init(phone: Phone) {
        (self.phone, mayReadMotion) = (phone, phone.world.chance(0.5))
        let first = phone.takeFix()
        (lastFix, lastChange) = (first, first)
        publish(trigger: nil)
        pingLater()
    }

    func consider(_ fix: Fix) {
        guard abs(fix.metres - lastChange.metres) >= 500, fix.time - lastChange.time >= 5 * minute else { return }
        (lastFix, lastChange) = (fix, fix)
        publish(trigger: nil)
    }

    /// The system does not always share the fix in which it saw the crossing.
    func crossFence(entering: Bool, seenIn fix: Fix) {
        if world.chance(0.7) { lastFix = fix }
        world.after(world.between(0, 3 * second)) { [self] in
            rest()
            cross("home", entering: entering, trigger: "c", news: .home)
        }
    }

    func crossBeacon(entering: Bool) { cross("driveway", entering: entering, trigger: "b", news: .beacon) }

    func enterOuterRegion() {
        cross("near-home", entering: true, trigger: "c", news: .nothing)
        if !exchange(&isInMoveMode, with: true) { followByGPS() }
    }

    func rest() { isInMoveMode = false }

    /// It reports each 50 m, and each minute.
    private func followByGPS() {
        guard isInMoveMode else { return }
        lastFix = Fix(metres: phone.place + world.between(-5, 5), accuracy: 10, speed: phone.speed, time: world.now)
        publish(trigger: nil)
        world.after(min(minute, Phone.time(toCover: 50, speed: max(1, phone.speed))), followByGPS)
    }

    /// The system tells of some stays as visits.
    func comeToRest() {
        guard world.chance(0.5) else { return }
        lastFix = phone.takeIndoorFix()
        publish(trigger: "v")
    }

    /// It answers with the fix that it has, and only while it is awake.
    func answerRequest() { if world.now < awakeUntil { publish(trigger: "r") } else { hasRequestWaiting = true } }

    private func pingLater() {
        world.after(world.between(hour, 8 * hour)) { [self] in
            lastFix = phone.speed > 0 ? phone.takeFix() : phone.takeIndoorFix()
            publish(trigger: "p")
            pingLater()
        }
    }

    /// A transition holds the last fix, however old, and that fix follows as a location.
    private func cross(_ region: String, entering: Bool, trigger: String, news: Report.News) {
        let transition = Report(
            entering: entering, region: region, trigger: trigger, fix: lastFix, more: createdAt, news: news,
            at: world.now)
        publish(trigger: trigger, after: [transition])
    }

    private func publish(trigger: String?, after earlier: [Report] = []) {
        awakeUntil = world.now + 20 * second
        let answers = exchange(&hasRequestWaiting, with: false) ? [location(trigger: "r")] : []
        phone.send(earlier + [location(trigger: trigger)] + answers)
    }

    private func location(trigger: String?) -> Report {
        var more = createdAt
        if let trigger { more += #","t":"\#(trigger)""# }
        if isInMoveMode { more += #","m":2,"inregions":["near-home"]"# }
        if let speed = lastFix.speed { more += #","vel":\#(speed)"# }
        if mayReadMotion {
            let activity = phone.speed > 10 ? "automotive" : phone.speed > 0 ? "walking" : "stationary"
            more += #","motionactivities":["\#(activity)"]"#
        }
        return Report(location: lastFix, more: more)
    }
}
