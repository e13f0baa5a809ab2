package bedrock

import (
	"cmp"
	"context"
	"io"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/smithy-go/auth/bearer"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// connect returns the client. A failure is not remembered, since the person may mend their profile.
func (t *Transport) connect(ctx context.Context) (*bedrockruntime.Client, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.client != nil {
		return t.client, nil
	}
	var cfg aws.Config
	if t.opts.Key == "" {
		var err error
		cfg, err = config.LoadDefaultConfig(ctx,
			config.WithRegion(t.opts.Region),
			config.WithLogger(logging.Nop{}),
			config.WithDefaultsMode(aws.DefaultsModeLegacy), // a profile's "auto" would ask the network
		)
		if err != nil {
			return nil, &refusal{status: http.StatusUnauthorized, Message: "read the AWS configuration: " + err.Error()}
		}
		cfg.Credentials = discreet{cfg.Credentials}
	}
	t.client = bedrockruntime.NewFromConfig(cfg, t.configure)
	return t.client, nil
}

func (t *Transport) configure(o *bedrockruntime.Options) {
	o.Region = t.opts.Region
	o.HTTPClient = smithyhttp.ClientDoFunc(t.send)
	o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0 // the agent has its own idea of when to try again
	if t.opts.Endpoint != "" {
		o.BaseEndpoint = &t.opts.Endpoint
	}
	if t.opts.Key != "" {
		o.BearerAuthTokenProvider = bearer.StaticTokenProvider{Token: bearer.Token{Value: t.opts.Key}}
		o.AuthSchemePreference = []string{"httpBearerAuth"}
	}
	o.BearerAuthSigner = anyScheme{}
}

// send hides the body's WriteTo. The SDK closes the body as the reply starts, after which that
// method fails, and net/http, if it has yet to see the body's end, drops the connection in mid-stream.
func (t *Transport) send(r *http.Request) (*http.Response, error) {
	if r.ContentLength > 0 {
		r.Body = struct{ io.ReadCloser }{r.Body}
	}
	return t.next.RoundTrip(r)
}

// anyScheme sends an API key to an http:// endpoint too, as to any other provider's. The SDK's own signer refuses.
type anyScheme struct{}

func (anyScheme) SignWithBearerToken(_ context.Context, token bearer.Token, m bearer.Message) (bearer.Message, error) {
	m.(*smithyhttp.Request).Header.Set("Authorization", "Bearer "+token.Value)
	return m, nil
}

// discreet hides a provider's errors, which may quote what a credential process printed.
type discreet struct{ aws.CredentialsProvider }

func (d discreet) Retrieve(ctx context.Context) (aws.Credentials, error) {
	keys, err := d.CredentialsProvider.Retrieve(ctx)
	if err != nil {
		return keys, cmp.Or[error](ctx.Err(), &refusal{status: http.StatusUnauthorized, Message: "found no valid AWS credentials"})
	}
	return keys, nil
}
