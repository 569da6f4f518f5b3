/// OwnTracks on Android, in its default mode: a fix a minute at most, and only after 500 m.
final class AndroidApp: TrackingApp {
    let longestFenceDelay = 2 * minute
    private unowned let phone: Phone
    private var lastFix: Fix
    /// The system's crossings and the app's own share this, so whichever comes second is not reported.
    private var isInside = true

    private var world: World { phone.world }

    init(phone: Phone) {
        (self.phone, lastFix) = (phone, phone.takeFix())
        ping()
    }

    func consider(_ fix: Fix) {
        if abs(fix.metres - lastFix.metres) >= 500, fix.time - lastFix.time >= minute { publish(fix, trigger: nil) }
    }

    func crossFence(entering: Bool, seenIn fix: Fix) {
        let transition = transition(entering: entering, trigger: "c", fix: fix)
        if !transition.isEmpty { phone.send(transition + [location(fix, trigger: "c")]) }
    }

    func crossBeacon(entering: Bool) {}

    func comeToRest() {}

    // It comes with a tag, which needs no outer region.
    func enterOuterRegion() {}
    func rest() {}

    /// It takes a good fix for the answer, unless the phone is dozing.
    func answerRequest() {
        guard world.chance(0.7) else { return }
        world.after(world.between(second, 5 * second)) { [self] in
            let fix = Fix(
                metres: phone.place + world.between(-10, 10), accuracy: world.between(5, 25), speed: phone.speed,
                time: world.now)
            publish(fix, trigger: "r")
        }
    }

    /// A ping repeats the last fix with that fix's own time. The fix of a system's crossing is not kept for it.
    private func ping() {
        publish(lastFix, trigger: "p")
        world.after(15 * minute, ping)
    }

    /// The app takes any fix that might be inside the fence for one that is, in a ping too.
    private func publish(_ fix: Fix, trigger: String?) {
        lastFix = fix
        let mightBeInside = abs(fix.metres) <= Fix.fenceRadius + fix.accuracy
        phone.send(transition(entering: mightBeInside, trigger: "l", fix: fix) + [location(fix, trigger: trigger)])
    }

    private func transition(entering: Bool, trigger: String, fix: Fix) -> [Report] {
        guard exchange(&isInside, with: entering) != entering else { return [] }
        let news: Report.News = fix.showsHome ? .home : .nothing
        return [Report(entering: entering, region: "home", trigger: trigger, fix: fix, news: news, at: fix.time)]
    }

    private func location(_ fix: Fix, trigger: String?) -> Report {
        let kind = trigger.map { #","t":"\#($0)""# } ?? ""
        return Report(
            location: fix, more: #","vel":\#(fix.speed ?? 0),"created_at":\#(World.stamp(world.now))\#(kind)"#)
    }
}
