package alert

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/nicholas-fedor/shoutrrr/pkg/services/incident/opsgenie"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/incident/pagerduty"
	"github.com/nicholas-fedor/shoutrrr/pkg/types"
)

// threadOption holds, for each service that keeps incidents, the option that names one.
var threadOption = map[string]string{pagerduty.Scheme: "dedup_key", opsgenie.Scheme: "alias"}

// threads returns the incidents that m opens or closes. The user's own name for them comes first.
func (m Message) threads(own string) []string {
	if m.Kind() == AllClear && len(m.batch.Threads) == 0 {
		return nil
	}
	if own != "" || len(m.batch.Threads) == 0 {
		return []string{own}
	}
	return m.batch.Threads
}

func sendToPagerDuty(service *pagerduty.Service, u *url.URL, m Message) error {
	for _, thread := range m.threads(service.Config.DedupKey) {
		params := types.Params{"dedup_key": thread}
		if m.Kind() == AllClear {
			params["action"] = "resolve"
		}
		if !options(u).Has("source") {
			params["source"] = host()
		}
		if err := service.Send(m.text(), &params); err != nil {
			return err
		}
	}
	return nil
}

func sendToOpsgenie(ctx context.Context, service *opsgenie.Service, m Message) (err error) {
	c := service.Config
	for _, thread := range m.threads(c.Alias) {
		if m.Kind() == AllClear { // the library can only open an alert
			address := fmt.Sprintf("https://%s:%d/v2/alerts/%s/close?identifierType=alias", c.Host, c.Port, url.PathEscape(thread))
			err = post(ctx, address, http.Header{"Authorization": {"GenieKey " + c.APIKey}}, map[string]string{"note": m.text()})
		} else {
			title := cmp.Or(c.Title, cut(m.Title(), opsgenie.MaxMessageLength-len(ellipsis)))
			err = service.Send(m.text(), &types.Params{"alias": thread, types.TitleKey: title})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
